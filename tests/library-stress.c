/*
 * Usage: library-stress THREAD_COUNT ROUND_COUNT MODEL... Each thread converts every MODEL in each round, to the file
 * THREAD-INDEX.onnx, with a decimal-comma locale if one is set and with another rounding mode. Prints the status and
 * the last message for each MODEL. Fails if the results differ between calls, or if a call leaks.
 */
#include <dirent.h>
#include <fenv.h>
#include <locale.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/pir2onnx.h"

constexpr int MAX_THREADS = 8;
constexpr int MAX_MODELS = 16;
constexpr int RESULT_BYTES = 1024;
/* The caches of malloc() vary by this much. A leak of the smallest block in 1,000 calls is twice as much. */
constexpr int TOLERATED_BYTES = 16 << 10;

typedef struct {
	int index, round_count;
	char **models;
	char results[MAX_MODELS][RESULT_BYTES];
	bool has_difference;
} Worker;

static void save_message(void *buffer, const char *message)
{
	snprintf(buffer, RESULT_BYTES - 16, "%s", message);
}

static void *convert_models(void *context)
{
	Worker *worker = context;

	fesetround(FE_UPWARD);
	for (int round = 0; round < worker->round_count; round++) {
		for (int index = 0; worker->models[index]; index++) {
			char output[64], message[RESULT_BYTES - 16] = "", result[RESULT_BYTES];

			snprintf(output, sizeof output, "%d-%d.onnx", worker->index, index);
			pir2onnx_status status =
			        pir2onnx_convert(worker->models[index], output, nullptr, 0, save_message, message);

			snprintf(result, sizeof result, "%d %s", (int)status, message);
			worker->has_difference |=
			        *worker->results[index] && strcmp(worker->results[index], result) != 0;
			memcpy(worker->results[index], result, sizeof result);
		}
	}
	worker->has_difference |= fegetround() != FE_UPWARD;
	return nullptr;
}

static void run_workers(Worker *workers, int thread_count, int round_count)
{
	pthread_t threads[MAX_THREADS];

	for (int index = 0; index < thread_count; index++) {
		workers[index].round_count = round_count;
		if (pthread_create(&threads[index], nullptr, convert_models, &workers[index]) != 0)
			abort();
	}
	for (int index = 0; index < thread_count; index++)
		pthread_join(threads[index], nullptr);
}

static int count_open_files(void)
{
	DIR *directory = opendir("/proc/self/fd");
	int count = 0;

	if (!directory)
		abort();
	while (readdir(directory))
		count++;
	closedir(directory);
	return count;
}

static long get_mapped_bytes(void)
{
	char text[64];
	FILE *file = fopen("/proc/self/statm", "re");

	if (!file || !fgets(text, sizeof text, file) || fclose(file) != 0)
		abort();
	return strtol(text, nullptr, 10) * 4096;
}

int main(int argc, char **argv)
{
	/* The stacks and heaps of threads that glibc caches; each leaked arena would add 2 MiB. */
	constexpr long TOLERATED_MAPPED_BYTES = 256 << 20;
	static Worker workers[MAX_THREADS];
	int thread_count = argc > 3 ? (int)strtol(argv[1], nullptr, 10) : 0;

	if (thread_count < 1 || thread_count > MAX_THREADS || argc - 3 > MAX_MODELS || !setlocale(LC_ALL, ""))
		return 2;
	for (int index = 0; index < thread_count; index++)
		workers[index] = (Worker){ .index = index, .models = argv + 3 };
	/* The C library allocates some things once. */
	run_workers(workers, thread_count, 2);

	long heap_bytes = (long)mallinfo2().uordblks, mapped_bytes = get_mapped_bytes();
	int file_count = count_open_files();
	bool has_difference = false;

	run_workers(workers, thread_count, (int)strtol(argv[2], nullptr, 10));
	heap_bytes = (long)mallinfo2().uordblks - heap_bytes;
	mapped_bytes = get_mapped_bytes() - mapped_bytes;
	file_count = count_open_files() - file_count;
	for (int index = 0; index < thread_count; index++)
		has_difference |= workers[index].has_difference;
	for (int index = 0; index < argc - 3; index++)
		puts(workers[0].results[index]);
#ifdef SANITIZED
	/* AddressSanitizer maps its quarantine, and reports leaks itself. */
	mapped_bytes = 0;
#endif
	fprintf(stderr, "growth: %ld heap bytes, %ld mapped bytes, %d files\n", heap_bytes, mapped_bytes, file_count);
	return has_difference || heap_bytes > TOLERATED_BYTES || mapped_bytes > TOLERATED_MAPPED_BYTES || file_count;
}
