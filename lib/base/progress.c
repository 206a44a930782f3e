#include "base/progress.h"

#include <stdio.h>

#include "os/file.h"
#include "os/thread.h"

#define ERASE_TO_END "\033[K"

constexpr int INITIAL_DELAY_MS = 400;
constexpr int INTERVAL_MS = 100;

typedef struct {
	const char *description;
	int64_t total_bytes;
	_Atomic int64_t done_bytes;
} Activity;

/* A thread draws the line, so it advances even while the work is blocked in a library or on a pipe. */
struct Progress {
	Activity *_Atomic activity;
	Semaphore *stop_request;
	Thread *thread;
};

/* The cursor returns to the start of the line, so that a message overwrites it. */
static void draw_line(const Activity *activity, double seconds)
{
	if (activity && activity->total_bytes)
		fprintf(stderr, "%s, %d%% (%.1f s)" ERASE_TO_END "\r", activity->description,
		        (int)(100.0 * (double)activity->done_bytes / (double)activity->total_bytes), seconds);
	else if (activity)
		fprintf(stderr, "%s (%.1f s)" ERASE_TO_END "\r", activity->description, seconds);
}

static void draw_until_stopped(void *argument)
{
	const Progress *progress = argument;
	int64_t start_ms = os_get_monotonic_ms();

	if (os_wait_semaphore(progress->stop_request, INITIAL_DELAY_MS))
		return;
	do
		draw_line(progress->activity, (double)(os_get_monotonic_ms() - start_ms) / 1000);
	while (!os_wait_semaphore(progress->stop_request, INTERVAL_MS));
	fputs(ERASE_TO_END, stderr);
}

static void release_progress(void *resource)
{
	Progress *progress = resource;

	if (progress->thread) {
		os_post_semaphore(progress->stop_request);
		os_join_thread(progress->thread);
	}
	os_destroy_semaphore(progress->stop_request);
}

Progress *progress_start(void)
{
	if (!os_is_terminal(STDERR_FD))
		return nullptr;
	Progress *progress = NEW(Progress);

	add_cleanup(release_progress, progress);
	progress->stop_request = check_allocation(os_create_semaphore(0));
	progress->thread = os_start_thread(draw_until_stopped, progress);
	return progress;
}

void progress_set_activity(Progress *progress, const char *activity, int64_t total_bytes)
{
	if (progress)
		progress->activity = arena_memdup(&(Activity){ activity, total_bytes, 0 }, sizeof(Activity));
}

void progress_add(Progress *progress, int64_t bytes)
{
	if (progress)
		progress->activity->done_bytes += bytes;
}

void progress_stop(Progress *progress)
{
	run_cleanup(release_progress, progress);
}

const char *format_size(int64_t bytes)
{
	static const char *const units[] = { "kB", "MB", "GB", "TB" };
	double size = (double)bytes / 1000;
	size_t unit = 0;

	if (bytes < 1000)
		return format("%" PRId64 " bytes", bytes);
	for (; size >= 999.95 && unit < countof(units) - 1; unit++)
		size /= 1000;
	return format("%.1f %s", size, units[unit]);
}
