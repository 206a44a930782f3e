/* The parts of os/ that differ between Linux and macOS. */
#include "os/posix/system.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <malloc.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "os/file.h"
#include "os/memory.h"
#include "os/process.h"

#define ACL_ATTRIBUTE "system.posix_acl_access"

int open_unnamed_file(const char *directory)
{
	/* os_link_fd() needs /proc. */
	return access("/proc/self/fd", X_OK) == 0 ? open(directory, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666) : -1;
}

bool os_link_fd(int fd, const char *path)
{
	char fd_path[32];

	snprintf(fd_path, sizeof fd_path, "/proc/self/fd/%d", fd);
	return os_link(fd_path, path);
}

bool os_has_fd_links(const char *directory)
{
	struct statfs file_system;

	return statfs(directory, &file_system) == 0 && file_system.f_type == PROC_SUPER_MAGIC;
}

/* musl and glibc before 2.28 have neither renameat2() nor its flags. */
bool os_exchange(const char *first_path, const char *second_path)
{
	constexpr unsigned EXCHANGE_FLAG = 2;

	return syscall(SYS_renameat2, AT_FDCWD, first_path, AT_FDCWD, second_path, EXCHANGE_FLAG) == 0;
}

void disable_stream_locking(FILE *stream)
{
	__fsetlocking(stream, FSETLOCKING_BYCALLER);
}

bool os_reserve(int fd, int64_t offset, int64_t size)
{
	return fallocate(fd, FALLOC_FL_KEEP_SIZE, offset, size) == 0 || (errno != ENOSPC && errno != EDQUOT);
}

void os_enlarge_pipe(int fd)
{
	constexpr int PIPE_BYTES = 1 << 20;

	fcntl(fd, F_SETPIPE_SZ, PIPE_BYTES);
}

void advise_huge_pages(void *start, size_t size)
{
	madvise(start, size, MADV_HUGEPAGE);
}

void os_retain_freed_memory(void)
{
#ifdef __GLIBC__
	constexpr int RETAINED_BYTES = 8 << 20;

	mallopt(M_MMAP_THRESHOLD, RETAINED_BYTES / 2);
	mallopt(M_TRIM_THRESHOLD, RETAINED_BYTES);
#endif
}

bool has_acl(const char *path)
{
	return getxattr(path, ACL_ATTRIBUTE, nullptr, 0) > 0;
}

bool copy_acl(int fd, const char *path)
{
	ssize_t size = getxattr(path, ACL_ATTRIBUTE, nullptr, 0);

	if (size <= 0) {
		/* `fd` may have inherited one from its directory. */
		fremovexattr(fd, ACL_ATTRIBUTE);
		return true;
	}
	char *acl = malloc((size_t)size);
	bool is_copied = acl && getxattr(path, ACL_ATTRIBUTE, acl, (size_t)size) == size &&
	                 fsetxattr(fd, ACL_ATTRIBUTE, acl, (size_t)size, 0) == 0;

	free(acl);
	return is_copied;
}

/* The auxiliary vector works without /proc. */
bool os_get_executable_path(char path[MAX_PATH_BYTES])
{
	return os_resolve_path((const char *)getauxval(AT_EXECFN), path); /* NOLINT(performance-no-int-to-ptr) */
}
