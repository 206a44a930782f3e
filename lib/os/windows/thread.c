#include "os/thread.h"

#include <limits.h>
#include <process.h>
#include <stdlib.h>

#include "os/windows/system.h"

struct Thread {
	HANDLE handle;
	void (*run)(void *argument);
	void *argument;
};

static unsigned WINAPI run_thread(void *argument)
{
	const Thread *thread = argument;

	thread->run(thread->argument);
	return 0;
}

Thread *os_start_thread(void (*run)(void *argument), void *argument)
{
	Thread *thread = malloc(sizeof *thread);

	if (!thread)
		return nullptr;
	*thread = (Thread){ .run = run, .argument = argument };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	thread->handle = (HANDLE)_beginthreadex(nullptr, 0, run_thread, thread, 0, nullptr);
	if (thread->handle)
		return thread;
	free(thread);
	return nullptr;
}

void os_join_thread(Thread *thread)
{
	WaitForSingleObject(thread->handle, INFINITE);
	CloseHandle(thread->handle);
	free(thread);
}

Semaphore *os_create_semaphore(int count)
{
	return CreateSemaphoreW(nullptr, count, LONG_MAX, nullptr);
}

void os_post_semaphore(Semaphore *semaphore)
{
	ReleaseSemaphore(semaphore, 1, nullptr);
}

bool os_wait_semaphore(Semaphore *semaphore, int timeout_ms)
{
	return WaitForSingleObject(semaphore, timeout_ms == NO_TIMEOUT ? INFINITE : (DWORD)timeout_ms) == WAIT_OBJECT_0;
}

void os_destroy_semaphore(Semaphore *semaphore)
{
	if (semaphore)
		CloseHandle(semaphore);
}

int64_t os_get_monotonic_ms(void)
{
	return (int64_t)GetTickCount64();
}

void os_sleep(int duration_ms)
{
	Sleep((DWORD)duration_ms);
}
