/* Windows has ACLs and no mode bits. A new file inherits the ACL of its directory. */
#include "os/permissions.h"

#include <stdlib.h>

#include "os/windows/system.h"

FileMode os_get_mode(int)
{
	return MODE_PRIVATE;
}

void os_set_mode(int, FileMode)
{
}

/* FAT and some network file systems have no ACLs, so a failure is not an error. */
FileMode os_copy_ownership(int fd, const char *path)
{
	wchar_t wide[MAX_PATH_BYTES];
	DWORD size = 0;

	if (widen_path(path, wide))
		GetFileSecurityW(wide, DACL_SECURITY_INFORMATION, nullptr, 0, &size);

	SECURITY_DESCRIPTOR *descriptor = size ? malloc(size) : nullptr;
	HANDLE handle = descriptor && GetFileSecurityW(wide, DACL_SECURITY_INFORMATION, descriptor, size, &size)
	                        ? ReOpenFile(get_handle(fd), READ_CONTROL | WRITE_DAC, SHARE_ALL, 0)
	                        : INVALID_HANDLE_VALUE;

	if (handle != INVALID_HANDLE_VALUE) {
		SetKernelObjectSecurity(handle, DACL_SECURITY_INFORMATION, descriptor);
		CloseHandle(handle);
	}
	free(descriptor);
	return MODE_PRIVATE;
}

FileMode os_get_shareable_mode(int, const char *)
{
	return MODE_PRIVATE;
}
