/* Mutual exclusion between processes, through a lock file that exists only while it is in use. */
#pragma once

/* Waits for the lock. Returns its descriptor, or -1 with errno set. */
int os_acquire_lock(const char *path);
/* Async-signal-safe. */
void os_release_lock(int fd, const char *path);
