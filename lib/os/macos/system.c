/* The parts of os/ that differ between Linux and macOS. macOS has no unnamed files, huge pages or resizable pipes. */
#include "os/posix/system.h"

#include <errno.h>
#include <fcntl.h>
#include <mach-o/dyld.h>
#include <sys/acl.h>

#include "os/file.h"
#include "os/memory.h"
#include "os/process.h"

int open_unnamed_file(const char *)
{
	errno = ENOTSUP;
	return -1;
}

bool os_link_fd(int, const char *)
{
	errno = ENOTSUP;
	return false;
}

/* /dev/stdout is a link to fd/1, which looks like a regular file if standard output is one. */
bool os_has_fd_links(const char *directory)
{
	return is_same_file(os_get_status(directory), os_get_status("/dev"));
}

bool os_exchange(const char *first_path, const char *second_path)
{
	return renamex_np(first_path, second_path, RENAME_SWAP) == 0;
}

void disable_stream_locking(FILE *)
{
}

/* The space is allocated from the end of the file. */
bool os_reserve(int fd, int64_t, int64_t size)
{
	fstore_t request = { .fst_flags = F_ALLOCATEALL, .fst_posmode = F_PEOFPOSMODE, .fst_length = size };

	return fcntl(fd, F_PREALLOCATE, &request) == 0 || (errno != ENOSPC && errno != EDQUOT);
}

void os_enlarge_pipe(int)
{
}

void advise_huge_pages(void *, size_t)
{
}

void os_retain_freed_memory(void)
{
}

bool has_acl(const char *path)
{
	acl_t acl = acl_get_file(path, ACL_TYPE_EXTENDED);

	if (!acl)
		return false;
	acl_free(acl);
	return true;
}

bool copy_acl(int fd, const char *path)
{
	acl_t existing_acl = acl_get_file(path, ACL_TYPE_EXTENDED);
	/* An empty ACL removes the entries that `fd` has inherited from its directory. */
	acl_t acl = existing_acl ? existing_acl : acl_init(0);
	bool is_copied = (acl && acl_set_fd_np(fd, acl, ACL_TYPE_EXTENDED) == 0) || !existing_acl;

	if (acl)
		acl_free(acl);
	return is_copied;
}

bool os_get_executable_path(char path[MAX_PATH_BYTES])
{
	char unresolved[MAX_PATH_BYTES];
	uint32_t size = sizeof unresolved;

	return _NSGetExecutablePath(unresolved, &size) == 0 && os_resolve_path(unresolved, path);
}
