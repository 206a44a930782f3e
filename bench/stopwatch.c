/*
 * Usage: stopwatch FILE|- COMMAND... ['|' COMMAND...]...
 * Runs a pipeline into a new FILE, or into a pipe that it drains. Prints the seconds, then the peak KiB of each stage.
 * A child's peak memory starts at its parent's size, and a large parent is slow to fork: hence this small one.
 */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/base.h"
#include "cli/main.h"

static double get_monotonic_seconds(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static pid_t spawn_stage(char **command, int input, int output)
{
	posix_spawn_file_actions_t actions;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	if ((errno = posix_spawnp(&pid, command[0], &actions, nullptr, command, environ)))
		raise_io_error("%s: %s", command[0], strerror(errno));
	close(input);
	close(output);
	return pid;
}

/* Ends the command at the next bar. Returns the command after that, or nullptr. */
static char **split_command(char **words)
{
	while (*words && !is_same_string(*words, "|"))
		words++;
	if (!*words)
		return nullptr;
	*words = nullptr;
	return words + 1;
}

static void drain_pipe(int fd)
{
	static char bytes[256 << 10];

	while (fd >= 0 && read(fd, bytes, sizeof bytes) > 0)
		continue;
}

static int run(int argc, char **argv)
{
	thread_context.program_name = "stopwatch";
	if (argc < 3)
		raise_usage_error("give an output and a command");

	int input = open("/dev/null", O_RDONLY | O_CLOEXEC), status = 0;
	pid_t *stages = nullptr;
	long *peaks = nullptr;
	double start_seconds = get_monotonic_seconds();

	for (char **command = argv + 2, **next; command; command = next) {
		int ends[2] = { -1, -1 };

		next = split_command(command);
		if (next || is_same_string(argv[1], "-"))
			ends[1] = pipe2(ends, O_CLOEXEC) == 0 ? ends[1] : -1;
		else
			ends[1] = open(argv[1], O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
		if (ends[1] < 0)
			raise_io_error("%s: %s", argv[1], strerror(errno));
		arrput(stages, spawn_stage(command, input, ends[1]));
		input = ends[0];
	}
	drain_pipe(input);
	for_each(pid, stages) {
		struct rusage usage;
		int wait_status;

		if (wait4(*pid, &wait_status, 0, &usage) < 0 || wait_status != 0)
			status = 1;
		arrput(peaks, usage.ru_maxrss);
	}
	printf("%.6f", get_monotonic_seconds() - start_seconds);
	for_each(peak, peaks)
		printf(" %ld", *peak);
	printf("\n");
	return status;
}

int main(int argc, char **argv)
{
	return run_main(run, argc, argv);
}
