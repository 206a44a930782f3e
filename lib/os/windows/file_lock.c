#include "os/file_lock.h"

#include <errno.h>

#include "os/file.h"
#include "os/windows/system.h"

/* The lock is a handle that shares nothing. The system deletes the file even if the process is killed. */
int os_acquire_lock(const char *path)
{
	constexpr int RETRY_INTERVAL_MS = 10;
	/* Access is also denied for the moment in which the previous holder's file is being deleted. */
	constexpr int MAX_DENIALS = 50;
	wchar_t wide[MAX_PATH_BYTES];

	if (!widen_path(path, wide))
		return -1;
	for (int denial_count = 0;; Sleep(RETRY_INTERVAL_MS)) {
		HANDLE handle = CreateFileW(wide, GENERIC_WRITE | DELETE, 0, nullptr, OPEN_ALWAYS,
		                            FILE_FLAG_DELETE_ON_CLOSE | FILE_FLAG_OPEN_REPARSE_POINT, nullptr);

		if (check_result(handle != INVALID_HANDLE_VALUE))
			return create_fd(handle);
		if (errno != EBUSY && (errno != EACCES || ++denial_count > MAX_DENIALS))
			return -1;
	}
}

void os_release_lock(int fd, const char *)
{
	os_close(fd);
}
