/* Records have no names: the k-th belongs to the k-th name in byte order, and only their types can confirm that. */
#include "paddle/weights.h"

#include <stdlib.h>

#include "paddle/discovery.h"
#include "paddle/record.h"

#define OTHER_MODEL "these weights belong to another model; use those that were exported with this program"

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const Parameter *)a)->name, ((const Parameter *)b)->name);
}

static Parameter *sort_unique_parameters(Parameter *parameters, const char *program)
{
	size_t count = 0;

	if (!parameters)
		return nullptr;
	qsort(parameters, arrlenu(parameters), sizeof *parameters, compare_names);
	for_each(parameter, parameters) {
		const Parameter *last = count ? &parameters[count - 1] : nullptr;

		if (!last || !is_same_string(last->name, parameter->name))
			parameters[count++] = *parameter;
		else if (last->dtype != parameter->dtype || !ints_equal(last->dims, parameter->dims))
			raise_error("%s: two parameters of different types are named %s; export the model again",
			            program, last->name);
	}
	arrsetlen(parameters, count);
	return parameters;
}

/* Returns the offset of the next record. */
static int64_t check_record(StoreFile store_file, int64_t offset, const Parameter *parameter)
{
	Type actual, expected = make_type(parameter->dtype, parameter->dims);
	int64_t data = paddle_record_format.read_header(store_file.source, offset, &actual);

	if (!is_same_type(&actual, &expected))
		raise_error("%s: holds %s where the program has the parameter %s, %s: " OTHER_MODEL,
		            store_file.source.name, format_type(&actual), parameter->name, format_type(&expected));
	return data + count_bytes(&actual);
}

static void pair_with_records(StoreFile store_file, Parameter *parameters, ptrdiff_t count)
{
	FileKind kind = detect_store_file_type(store_file);
	int64_t offset = store_file.start;

	if (kind != FILE_WEIGHTS && (count > 0 || kind != FILE_EMPTY))
		raise_file_type_error(store_file.source.name, kind, FILE_WEIGHTS);
	for (ptrdiff_t index = 0; index < count; index++) {
		if (offset == store_file.source.size)
			raise_error(
			        "%s: ends after %td of the program's %td parameters: it is truncated, or " OTHER_MODEL,
			        store_file.source.name, index, count);
		parameters[index].location = (TensorLocation){ store_file.location.file,
			                                       store_file.location.offset + offset - store_file.start };
		offset = check_record(store_file, offset, &parameters[index]);
	}
	if (offset < store_file.source.size)
		raise_error("%s: has %" PRId64 " bytes more than the program's parameters need: " OTHER_MODEL,
		            store_file.source.name, store_file.source.size - offset);
}

static bool has_file_for_any(Store *store, const char *directory, Parameter *parameters)
{
	for_each(parameter, parameters)
		if (is_plain_file_name(parameter->name) && store_has(store, format("%s%s", directory, parameter->name)))
			return true;
	return false;
}

/* A name comes from an untrusted file, and must not lead out of the model's directory. */
static void pair_with_files(Store *store, const char *directory, Parameter *parameters, const char *program)
{
	for_each(parameter, parameters) {
		if (!is_plain_file_name(parameter->name))
			raise_error(
			        "%s: the parameter name '%s' is not a plain file name, so it is not opened; export the "
			        "model with one weight file",
			        program, parameter->name);
		pair_with_records(open_parameter_file(store, format("%s%s", directory, parameter->name)), parameter, 1);
	}
}

/* Paddle writes either STEM.pdiparams or a file for each parameter. Returns false if the directory has neither. */
static bool pair_in_directory(const ModelFiles *files, Store *store, const char *directory, Parameter *parameters)
{
	const char *name = find_weight_file(store, format("%s%s", directory, files->store ? files->stem : "inference"));

	if (name)
		pair_with_records(open_store_file(store, name), parameters, arrlen(parameters));
	else if (has_file_for_any(store, directory, parameters))
		pair_with_files(store, directory, parameters, files->program.stream.name);
	else
		return false;
	return true;
}

Parameter *locate_weights(const ModelFiles *files, Parameter *parameters)
{
	const char *program = files->program.stream.name;

	parameters = sort_unique_parameters(parameters, program);
	/* With no parameters Paddle writes no weight file, yet other converters' command lines name one. */
	if (files->weight_name && (parameters || store_has(files->weight_store, files->weight_name))) {
		pair_with_records(open_store_file(files->weight_store, files->weight_name), parameters,
		                  arrlen(parameters));
	} else if (parameters && files->weight_store) {
		if (!pair_in_directory(files, files->weight_store, "", parameters))
			raise_error(
			        "%s: the directory given for its weights holds none; name the .pdiparams file itself",
			        program);
	} else if (!parameters || !files->store ||
	           !pair_in_directory(files, files->store, files->directory, parameters)) {
		return nullptr;
	}
	return parameters;
}
