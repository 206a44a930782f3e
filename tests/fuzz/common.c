#include "fuzz.h"

#include <float.h>
#include <ftw.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "onnx/model/assemble.h"
#include "onnx/serialize/stream.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

static FILE *input_file, *output_file;
static char *output_text;
static size_t output_size;
static char scratch_directory[] = "/tmp/pir2onnx-fuzz-XXXXXX";

static void close_file(FILE **file)
{
	if (*file)
		fclose(*file);
	*file = nullptr;
}

Stream open_memory_input(Bytes bytes)
{
	close_file(&input_file);
	input_file = fmemopen(arena_memdup(bytes.data, bytes.len), bytes.len, "r");
	return (Stream){ .file = input_file, .name = "input" };
}

Stream open_memory_output(void)
{
	close_file(&output_file);
	free(output_text);
	output_file = open_memstream(&output_text, &output_size);
	return (Stream){ .file = output_file, .name = "output" };
}

Bytes get_written_bytes(void)
{
	close_file(&output_file);
	return (Bytes){ output_size, arena_memdup(output_text, output_size) };
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
	return remove(path);
}

static void remove_scratch_directory(void)
{
	nftw(scratch_directory, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
}

const char *write_scratch_file(const char *name, Bytes content)
{
	static bool has_directory;

	if (!has_directory && (!mkdtemp(scratch_directory) || atexit(remove_scratch_directory) != 0))
		abort();
	has_directory = true;

	const char *path = format("%s/%s", scratch_directory, name);

	/* Some filesystems flush a file synchronously when it is truncated and rewritten. */
	unlink(path);

	FILE *file = fopen(path, "we");

	if (!file || fwrite(content.data, 1, content.len, file) < content.len || fclose(file) != 0)
		abort();
	return path;
}

[[noreturn]] static void report_failure(const char *message)
{
	fprintf(stderr, "failure: %s\n", escape_string(message));
	abort();
}

/* An ordinary error is not a failure. */
static void call_allowing_errors(void (*function)(void *context), void *context)
{
	const Error *error = try_call(ERROR_ANY, function, context);

	if (error && (!*error->message || error->kind == ERROR_INTERNAL))
		report_failure(error->message);
}

void call_or_abort(void (*function)(void *context), void *context)
{
	const Error *error = try_call(ERROR_ANY, function, context);

	if (error)
		report_failure(error->message);
}

static void read_written_model(void *model)
{
	*(Model **)model = read_model(open_memory_input(get_written_bytes()));
}

Model *round_trip_model(Model *model)
{
	write_model(model, open_memory_output());
	call_or_abort(read_written_model, &model);
	return model;
}

void assemble_model(Model *model, bool writes_tar)
{
	AssembleOptions options = { .output = "/dev/null", .writes_tar = writes_tar, .uses_external_data = writes_tar };

	finish_assembly(begin_assembly(&options), round_trip_model(model), nullptr);
}

static int find_free_fd(void)
{
	int fd = dup(STDOUT_FILENO);

	close(fd);
	return fd;
}

static void run_target(void *input)
{
	fuzz_input(*(Bytes *)input);
}

/* The Context must close every descriptor, even after an error. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int first_free_fd = find_free_fd();

	call_allowing_errors(run_target, &(Bytes){ size, (uint8_t *)data });

	close_file(&input_file);
	close_file(&output_file);
	release_context();
	if (find_free_fd() != first_free_fd)
		report_failure("a file descriptor is left open");
	return 0;
}

size_t generate_index(size_t count)
{
	if (!count)
		raise_error("cannot choose from an empty list");
	return (size_t)random() % count;
}

int64_t generate_int(int64_t number)
{
	static const int64_t boundaries[] = { MAX_RANK,
		                              32,
		                              64,
		                              256,
		                              1000,
		                              MAX_LIST_LENGTH,
		                              1 << 20,
		                              1 << 26,
		                              INT32_MAX,
		                              UINT32_MAX,
		                              INT64_C(1) << 53,
		                              INT64_C(1) << 62,
		                              INT64_MAX };
	uint64_t base = generate_index(3) ? (generate_index(2) ? (uint64_t)number : generate_index(6))
	                                  : (uint64_t)boundaries[generate_index(countof(boundaries))];
	uint64_t perturbed = base + generate_index(3) - 1;

	return (int64_t)(generate_index(4) ? perturbed : -perturbed);
}

double generate_float(void)
{
	static const double values[] = {
		0, 0.5, 1, 2.5, 1e-9, 1e-320, 65520, 1e9, 1e19, FLT_MAX, DBL_MAX, INFINITY, NAN
	};

	return values[generate_index(countof(values))] * (generate_index(3) ? 1 : -1);
}

static void run_mutator(void *bytes)
{
	*(Bytes *)bytes = mutate_input(*(Bytes *)bytes);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
	Bytes bytes = { size, data };

	srandom(seed);
	if (generate_index(8) && !try_call(ERROR_ANY, run_mutator, &bytes) && bytes.len && bytes.len <= capacity)
		memmove(data, bytes.data, size = bytes.len);
	else
		size = LLVMFuzzerMutate(data, size, capacity);
	release_context();
	return size;
}
