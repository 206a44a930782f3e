#include "paddle/model_files.h"

#include "paddle/discovery.h"
#include "paddle/side_files.h"

constexpr int SEARCH_DEPTH = 3;

[[noreturn]] static void refuse_without_program(Store *store, const char *path)
{
	static const struct {
		const char *extension;
		FileKind kind;
	} indicators[] = {
		{ ".pdmodel", FILE_LEGACY_PROGRAM },
		{ ".pdparams", FILE_CHECKPOINT },
		{ ".safetensors", FILE_SAFETENSORS },
	};
	const char **names = list_store(store, SEARCH_DEPTH);

	for (size_t index = 0; index < countof(indicators); index++)
		for_each(name, names)
			if (has_extension(*name, indicators[index].extension))
				raise_file_type_error(format("%s: %s", path, *name), indicators[index].kind,
				                      FILE_PROGRAM);
	raise_error("%s: holds no Paddle program, such as inference.json; export one with Paddle 3's paddle.jit.save",
	            path);
}

/* Whether `choice` is the whole of `path` or its last components, ignoring a final slash. */
static bool ends_with_components(const char *path, const char *choice)
{
	size_t length = strlen(path), choice_length = strlen(choice);

	length -= length && path[length - 1] == '/';
	choice_length -= choice_length && choice[choice_length - 1] == '/';
	return choice_length <= length && memcmp(path + length - choice_length, choice, choice_length) == 0 &&
	       (choice_length == length || path[length - choice_length - 1] == '/');
}

static const char **match_programs(const char **programs, const char *given_choice)
{
	const char **matches = nullptr;
	char *choice = format("%s", given_choice);

	/* Names in a store are separated by "/" on every system. */
	for (char *character = choice; *character; character++)
		if (is_path_separator(*character))
			*character = '/';
	for_each(name, programs) {
		if (is_same_string(*name, choice)) {
			matches = nullptr;
			arrput(matches, *name);
			break;
		}
		if (ends_with_components(*name, choice) ||
		    ends_with_components(strip_extension(*name, ".json"), choice) ||
		    ends_with_components(get_directory(*name), choice))
			arrput(matches, *name);
	}
	return matches;
}

static int count_hidden_components(const char *path)
{
	int count = 0;

	for (const char *dot = path; (dot = strchr(dot, '.')); dot++)
		count += (dot == path || dot[-1] == '/') && dot[1] != '/' && dot[1] != '.';
	return count;
}

/* A directory listing omits hidden files. An archive can lie entirely in a hidden directory, so it needs a count. */
static const char **drop_hidden_programs(const char **programs)
{
	const char **visible = nullptr;
	int64_t min_count = INT64_MAX;

	for_each(name, programs)
		min_count = min_int(min_count, count_hidden_components(*name));
	for_each(name, programs)
		if (count_hidden_components(*name) == min_count)
			arrput(visible, *name);
	return visible;
}

/* If one directory contains all programs, its own take precedence over those in its subdirectories. */
static const char **drop_nested_programs(const char **programs)
{
	const char **outermost = nullptr, *root = nullptr;

	for_each(name, programs)
		if (!root || (size_t)(get_basename(*name) - *name) < strlen(root))
			root = get_directory(*name);
	for_each(name, programs) {
		if (strncmp(*name, root, strlen(root)) != 0)
			return programs;
		if (get_basename(*name) == *name + strlen(root))
			arrput(outermost, *name);
	}
	return outermost;
}

static const char *choose_program(Store *store, const ModelRequest *request)
{
	/* A directory's own program comes before any in its subdirectories. */
	const char **programs = request->choice ? nullptr : list_programs(store, 0);

	if (!programs)
		programs = list_programs(store, SEARCH_DEPTH);
	if (!programs)
		refuse_without_program(store, request->path);
	const char **chosen = request->choice ? drop_hidden_programs(match_programs(programs, request->choice))
	                                      : drop_nested_programs(drop_hidden_programs(programs));

	if (!chosen)
		raise_error("%s: holds no model named %s; choose one of these with --model: %s", request->path,
		            request->choice, format_names(programs));
	if (arrlen(chosen) > 1)
		raise_error("%s: holds %td models; choose one with --model: %s", request->path, arrlen(chosen),
		            format_names(chosen));
	return chosen[0];
}

static void open_program(ModelFiles *files, Stream stream, const char *name)
{

	files->program = peek_input(stream);
	files->directory = get_directory(name);
	files->name = name;
	files->stem = strip_extension(get_basename(name), ".json");
}

static void open_in_store(ModelFiles *files, Store *store, const ModelRequest *request)
{
	files->store = store;
	const char *name = choose_program(store, request);

	open_program(files, create_store_stream(open_store_file(store, name)), name);
}

static void open_files(ModelFiles *files, const ModelRequest *request)
{
	if (!is_same_string(request->path, "-") && is_directory(request->path)) {
		open_in_store(files, open_directory(request->path), request);
		return;
	}
	Stream input = open_input(request->path);
	bool is_file = input.file != stdin && get_stream_status(input).kind == ENTRY_FILE;

	open_program(files, input, get_basename(request->path));
	if (files->program.kind == FILE_ARCHIVE) {
		if (!is_file)
			raise_error("%s: is an archive, which later stages must open again; save it and give its path",
			            input.name);
		close_input(input);
		open_in_store(files, open_archive(request->path, request->unpack_to), request);
	} else if (request->choice) {
		raise_error("%s: is not a directory or an archive, so --model has nothing to choose from", input.name);
	} else if (is_file) {
		files->store = open_directory(get_directory(request->path));
	}
}

/* Before anything is written, since `>>` would append to the file. */
static void protect_files(const ModelFiles *files, const ModelRequest *request)
{
	protect_input(request->weights, "-");
	if (!files->store)
		return;
	protect_store_file(files->store, files->name);
	protect_store_file(files->store, find_weight_file(files->store, format("%s%s", files->directory, files->stem)));
	for (const SideFileKind *kind = side_file_kinds; kind->stem; kind++)
		protect_store_file(files->store, store_find(files->store, format("%s%s", files->directory, kind->stem),
		                                            kind->extension));
}

static void open_given_weights(ModelFiles *files, const ModelRequest *request)
{
	const char *path = request->weights;

	files->weight_name = is_directory(path) ? nullptr : get_basename(path);
	files->weight_store = open_directory(files->weight_name ? get_directory(path) : path);
	if (!files->store)
		files->weight_stem =
		        files->weight_name ? strip_extension(files->weight_name, ".pdiparams") : "inference";
	else if (files->weight_name &&
	         is_same_directory(get_directory(path), get_directory(files->program.stream.name)))
		files->weight_stem = strip_extension(files->weight_name, ".pdiparams");
}

typedef struct {
	const ModelRequest *request;
	void (*work)(ModelFiles *files, void *context);
	void *context;
	ModelFiles files;
} ModelFilesCall;

static void open_files_and_call(void *context)
{
	ModelFilesCall *call = context;

	open_files(&call->files, call->request);
	protect_files(&call->files, call->request);
	if (call->request->weights && *call->request->weights)
		open_given_weights(&call->files, call->request);
	call->work(&call->files, call->context);
}

void with_model_files(const ModelRequest *request, void (*work)(ModelFiles *files, void *context), void *context)
{
	ModelFilesCall call = { .request = request, .work = work, .context = context };
	const Error *error = try_call(ERROR_ANY, open_files_and_call, &call);

	close_input(call.files.program.stream);
	if (call.files.store)
		close_store(call.files.store);
	if (call.files.weight_store)
		close_store(call.files.weight_store);
	reraise_error(error);
}
