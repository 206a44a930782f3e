#include "os/file_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/posix/system.h"

int os_acquire_lock(const char *path)
{
	for (;;) {
		int fd = avoid_standard_fds(open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666));
		struct stat locked, current;

		if (fd < 0)
			return -1;
		/* A filesystem without locks, such as Lustre by default, must still be writable. */
		while (flock(fd, LOCK_EX) != 0 && errno == EINTR)
			continue;
		/* The previous holder may have removed the file during the wait. */
		if (fstat(fd, &locked) == 0 && lstat(path, &current) == 0 && locked.st_ino == current.st_ino)
			return fd;
		close(fd);
	}
}

void os_release_lock(int fd, const char *path)
{
	unlink(path);
	close(fd);
}
