#include "os/permissions.h"

#include <sys/stat.h>
#include <unistd.h>

#include "os/posix/system.h"

constexpr FileMode MODE_ALL_BITS = 0777;

static bool has_group(int fd, gid_t group)
{
	struct stat status;

	return fstat(fd, &status) == 0 && status.st_gid == group;
}

FileMode os_get_mode(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 ? status.st_mode & MODE_ALL_BITS : MODE_PRIVATE;
}

void os_set_mode(int fd, FileMode mode)
{
	fchmod(fd, (mode_t)mode);
}

FileMode os_copy_ownership(int fd, const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return MODE_PRIVATE;

	/* Only root can change the owner, but any member can set the group. */
	bool is_group_copied = fchown(fd, status.st_uid, status.st_gid) == 0 ||
	                       fchown(fd, (uid_t)-1, status.st_gid) == 0 || has_group(fd, status.st_gid);
	mode_t common_bits = status.st_mode >> 3 & status.st_mode & S_IRWXO;

	if (is_group_copied && copy_acl(fd, path))
		return status.st_mode & MODE_ALL_BITS;
	return (status.st_mode & S_IRWXU) | common_bits << 3 | common_bits;
}

FileMode os_get_shareable_mode(int fd, const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0 || (status.st_mode & S_IRGRP && status.st_mode & S_IROTH))
		return MODE_ALL_BITS;
	/* With an ACL, the group bits are a mask and not the group's access. */
	if (!has_group(fd, status.st_gid) || has_acl(path))
		return S_IRWXU;
	return S_IRWXU | (status.st_mode & S_IRGRP ? S_IRWXG : 0) | (status.st_mode & S_IROTH ? S_IRWXO : 0);
}
