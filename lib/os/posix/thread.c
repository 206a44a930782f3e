#include "os/thread.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

struct Thread {
	pthread_t id;
	void (*run)(void *argument);
	void *argument;
};

/* macOS has no unnamed POSIX semaphores. */
struct Semaphore {
	pthread_mutex_t mutex;
	pthread_cond_t is_positive;
	int count;
};

static void *run_thread(void *argument)
{
	const Thread *thread = argument;

	thread->run(thread->argument);
	return nullptr;
}

Thread *os_start_thread(void (*run)(void *argument), void *argument)
{
	Thread *thread = malloc(sizeof *thread);
	sigset_t blocked, previous;

	if (!thread)
		return nullptr;
	*thread = (Thread){ .run = run, .argument = argument };
	/* SIGPIPE goes to the thread that writes, and must still end the program. */
	sigfillset(&blocked);
	sigdelset(&blocked, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &blocked, &previous);
	if (pthread_create(&thread->id, nullptr, run_thread, thread) != 0) {
		free(thread);
		thread = nullptr;
	}
	pthread_sigmask(SIG_SETMASK, &previous, nullptr);
	return thread;
}

void os_join_thread(Thread *thread)
{
	pthread_join(thread->id, nullptr);
	free(thread);
}

Semaphore *os_create_semaphore(int count)
{
	Semaphore *semaphore = malloc(sizeof *semaphore);

	if (semaphore)
		*semaphore = (Semaphore){ PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, count };
	return semaphore;
}

void os_post_semaphore(Semaphore *semaphore)
{
	pthread_mutex_lock(&semaphore->mutex);
	semaphore->count++;
	pthread_mutex_unlock(&semaphore->mutex);
	pthread_cond_signal(&semaphore->is_positive);
}

static struct timespec compute_deadline(int timeout_ms)
{
	struct timespec deadline;

	clock_gettime(CLOCK_REALTIME, &deadline);

	int64_t nanoseconds = deadline.tv_nsec + (int64_t)timeout_ms * 1'000'000;

	deadline.tv_sec += nanoseconds / 1'000'000'000;
	deadline.tv_nsec = (long)(nanoseconds % 1'000'000'000);
	return deadline;
}

bool os_wait_semaphore(Semaphore *semaphore, int timeout_ms)
{
	struct timespec deadline = timeout_ms == NO_TIMEOUT ? (struct timespec){} : compute_deadline(timeout_ms);

	pthread_mutex_lock(&semaphore->mutex);
	for (int error = 0; !semaphore->count && !error;)
		error = timeout_ms == NO_TIMEOUT
		                ? pthread_cond_wait(&semaphore->is_positive, &semaphore->mutex)
		                : pthread_cond_timedwait(&semaphore->is_positive, &semaphore->mutex, &deadline);

	bool is_acquired = semaphore->count > 0;

	semaphore->count -= is_acquired;
	pthread_mutex_unlock(&semaphore->mutex);
	return is_acquired;
}

void os_destroy_semaphore(Semaphore *semaphore)
{
	if (!semaphore)
		return;
	pthread_cond_destroy(&semaphore->is_positive);
	pthread_mutex_destroy(&semaphore->mutex);
	free(semaphore);
}

int64_t os_get_monotonic_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
}

void os_sleep(int duration_ms)
{
	poll(nullptr, 0, duration_ms);
}
