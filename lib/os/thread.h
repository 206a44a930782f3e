/* Threads, semaphores and time. */
#pragma once

#include <stdint.h>

typedef struct Thread Thread;
typedef struct Semaphore Semaphore;

/* The thread receives no asynchronous signals. `run` must not use the Context: no errors, and no arena. */
Thread *os_start_thread(void (*run)(void *argument), void *argument);
void os_join_thread(Thread *thread);

constexpr int NO_TIMEOUT = -1;

Semaphore *os_create_semaphore(int count);
void os_post_semaphore(Semaphore *semaphore);
/* Returns false after the timeout. */
bool os_wait_semaphore(Semaphore *semaphore, int timeout_ms);
/* `semaphore` may be nullptr. */
void os_destroy_semaphore(Semaphore *semaphore);

int64_t os_get_monotonic_ms(void);
/* Async-signal-safe. */
void os_sleep(int duration_ms);
