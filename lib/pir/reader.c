/* Decodes the lines of an op stream for a ProgramBuilder. The stream is untrusted: any program may have edited it. */
#include "pir/reader.h"

#include "pir/format.h"
#include "pir/program_builder.h"

typedef struct {
	ProgramBuilder builder;
	bool has_header, has_end;
	Arena *scratch; /* reset after each line */

	LineRetention retention;
	SourceLine *source_line; /* the current one, if lines are retained */
	Arena *line_arena;       /* separate, because lines between the ops would slow every pass over the ops */
} Reader;

static inline const char *get_required_string(const Reader *reader, const Json *object, const char *key)
{
	const char *string = json_get_string(json_get_member(object, key));

	if (!string)
		raise_line_error(&reader->builder, "\"%s\" must be a string", key);
	return string;
}

static inline int64_t get_required_int(const Reader *reader, const Json *object, const char *key)
{
	int64_t number;

	if (!json_to_int(json_get_member(object, key), &number))
		raise_line_error(&reader->builder, "\"%s\" must be an integer", key);
	return number;
}

/* A null member is the same as a missing one. */
static inline const Json *get_optional_member(const Reader *reader, const Json *object, const char *key, JsonKind kind)
{
	static const char *const kind_names[] = { [JSON_STRING] = "a string",
		                                  [JSON_ARRAY] = "an array",
		                                  [JSON_OBJECT] = "an object" };
	const Json *member = json_get_member(object, key);

	if (!member || member->kind == JSON_NULL)
		return nullptr;
	if (member->kind != kind)
		raise_line_error(&reader->builder, "\"%s\" must be %s", key, kind_names[kind]);
	return member;
}

/* A named dim is unknown. */
static Ints read_shape(const Reader *reader, const Json *shape)
{
	int64_t *dims = arena_alloc(reader->scratch, (size_t)json_get_length(shape), sizeof *dims);

	for_each_json(item, shape) {
		int64_t dim = -1;

		if (!json_to_int(item, &dim) && item->kind != JSON_STRING)
			raise_line_error(&reader->builder, "a dimension must be an integer or a name");
		dims[item - shape->items] = dim;
	}
	return (Ints){ dims, json_get_length(shape) };
}

static VarType read_tensor_type(const Reader *reader, const Json *type, VarKind kind)
{
	const char *name = json_get_string(get_optional_member(reader, type, "dtype", JSON_STRING));
	DType dtype = name ? find_dtype(name) : NO_DTYPE;

	if (name && !dtype && !is_same_string(name, get_dtype_name(NO_DTYPE)))
		raise_line_error(&reader->builder, "there is no dtype named %s", name);
	return (VarType){ .kind = kind,
		          .dtype = dtype,
		          .dims = read_shape(reader, get_optional_member(reader, type, "shape", JSON_ARRAY)) };
}

static VarType read_type(const Reader *reader, const Json *type)
{
	if (type->kind != JSON_OBJECT)
		raise_line_error(&reader->builder,
		                 "a value must be an object, such as {\"id\":1,\"dtype\":\"float32\",\"shape\":[-1]}");
	if (json_get_member(type, "dtype"))
		return read_tensor_type(reader, type, VAR_TENSOR);
	const Json *array = get_optional_member(reader, type, "array", JSON_OBJECT);
	const Json *list = get_optional_member(reader, type, "list", JSON_ARRAY);

	if (array)
		return read_tensor_type(reader, array, VAR_ARRAY);
	if (!list)
		return (VarType){ .kind = json_is(json_get_member(type, "absent"), JSON_TRUE) ? VAR_NONE : VAR_OTHER };
	VarType *items = arena_alloc(reader->scratch, (size_t)list->count, sizeof *items);

	for (int index = 0; index < list->count; index++)
		items[index] = read_type(reader, &list->items[index]);
	return (VarType){ .kind = VAR_LIST, .items = items, .item_count = list->count };
}

static ValueSpecs read_values(const Reader *reader, const Json *line, const char *key)
{
	const Json *list = get_optional_member(reader, line, key, JSON_ARRAY);
	ValueSpec *values = arena_alloc(reader->scratch, (size_t)json_get_length(list), sizeof *values);

	for (int index = 0; index < json_get_length(list); index++) {
		values[index].type = read_type(reader, &list->items[index]);
		values[index].id = get_required_int(reader, &list->items[index], "id");
	}
	return (ValueSpecs){ values, json_get_length(list) };
}

static Ints read_operands(const Reader *reader, const Json *line, const char *op_name)
{
	const Json *list = get_optional_member(reader, line, "in", JSON_ARRAY);
	int64_t *ids = arena_alloc(reader->scratch, (size_t)json_get_length(list), sizeof *ids);

	for (int index = 0; index < json_get_length(list); index++)
		if (!json_to_int(&list->items[index], &ids[index]))
			raise_line_error(&reader->builder,
			                 "the operands of %s must be value ids, or 0 for an absent operand", op_name);
	return (Ints){ ids, json_get_length(list) };
}

/* A member that outlives the line, or an empty container if it is missing. */
static Json copy_optional_member(const Reader *reader, const Json *line, const char *key, JsonKind kind)
{
	const Json *member = get_optional_member(reader, line, key, kind);

	if (!member)
		return (Json){ .kind = kind };
	return reader->retention == RETAIN_TREES ? *member : json_copy(member, get_default_arena());
}

static void read_op(Reader *reader, const Json *line)
{
	OpSpec op = { .name = get_required_string(reader, line, "op") };

	op.scope = json_get_string(get_optional_member(reader, line, "scope", JSON_STRING));
	op.attrs = copy_optional_member(reader, line, "attrs", JSON_OBJECT);
	op.float_attr_names = copy_optional_member(reader, line, "floats", JSON_ARRAY);
	op.operands = read_operands(reader, line, op.name);
	op.results = read_values(reader, line, "out");
	build_op(&reader->builder, &op)->source_line = reader->source_line;
}

static void read_block_boundary(Reader *reader, const Json *line)
{
	const char *boundary = get_required_string(reader, line, "block");

	if (is_same_string(boundary, "begin"))
		build_block_begin(&reader->builder, read_values(reader, line, "args"))->begin_line =
		        reader->source_line;
	else if (is_same_string(boundary, "end"))
		build_block_end(&reader->builder)->end_line = reader->source_line;
	else
		raise_line_error(&reader->builder, "\"block\" must be \"begin\" or \"end\"");
}

static SourceFile read_file(const Reader *reader, const Json *line)
{
	SourceFile file;

	if (!decode_file(line, &file))
		raise_line_error(&reader->builder,
		                 "a file needs an absolute \"path\", its \"size\" and its \"modified_ns\"");
	return file;
}

static void read_weight_file(Reader *reader, const Json *line)
{
	int64_t file_number = get_required_int(reader, line, "weight_file");
	SourceFile decoded = read_file(reader, line);
	const SourceFile *file = build_weight_file(&reader->builder, file_number, &decoded);

	if (reader->source_line)
		reader->source_line->file = file;
}

static void read_weight_location(Reader *reader, const Json *line)
{
	const char *name = get_required_string(reader, line, "tensor");
	int64_t file_number = get_required_int(reader, line, "file");

	name = build_weight_location(&reader->builder, name, file_number, get_required_int(reader, line, "offset"));
	if (reader->source_line)
		reader->source_line->tensor_name = name;
}

static void read_side_file(Reader *reader, const Json *line)
{
	SourceFile file = read_file(reader, line);

	build_side_file(&reader->builder, &file);
}

static void read_metadata(Reader *reader, const Json *line)
{
	const char *key = get_required_string(reader, line, "metadata");

	build_metadata(&reader->builder, (Metadata){ key, get_required_string(reader, line, "value") });
}

static void read_header(Reader *reader, const Json *line)
{
	const char *name = json_get_string(json_get_member(line, "stream"));

	if (json_get_member(line, "base_code"))
		raise_file_type_error(reader->builder.program->name, FILE_PROGRAM, FILE_OP_STREAM);
	if (!name || !is_same_string(name, OP_STREAM_NAME))
		raise_line_error(&reader->builder,
		                 "the header is missing: a filter must copy the lines that have no \"op\"");
	if (reader->has_header)
		raise_line_error(&reader->builder, "a second stream starts here");
	int64_t version = get_required_int(reader, line, "version");

	if (version < 1 || version > OP_STREAM_VERSION)
		raise_line_error(&reader->builder,
		                 "the stream has version %" PRId64 ", but this program reads versions 1 to %d: "
		                 "use programs of the same release",
		                 version, OP_STREAM_VERSION);
	reader->has_header = true;
}

static void read_end(Reader *reader, const Json *line)
{
	if (!json_is(json_get_member(line, "end"), JSON_TRUE))
		raise_line_error(&reader->builder, "\"end\" must be true");
	build_end(&reader->builder);
	reader->has_end = true;
}

/* The first of these keys that a line has determines its kind. A line with none of them is ignored. */
static void read_other_line(Reader *reader, const Json *line)
{
	static const struct {
		const char *key;
		void (*read)(Reader *reader, const Json *line);
	} kinds[] = {
		{ "tensor", read_weight_location }, { "weight_file", read_weight_file },
		{ "side_file", read_side_file },    { "metadata", read_metadata },
		{ "stream", read_header },          { "end", read_end },
	};

	if (reader->source_line)
		arrput(reader->builder.program->other_lines, reader->source_line);
	if (!reader->has_header) {
		read_header(reader, line);
		return;
	}
	for (size_t index = 0; index < countof(kinds); index++) {
		if (json_get_member(line, kinds[index].key)) {
			kinds[index].read(reader, line);
			return;
		}
	}
}

/* The text of a value that spans several lines is dropped, so that it is written as one line. */
static SourceLine *retain_line(const Reader *reader, const JsonItem *item)
{
	SourceLine *line = arena_alloc(reader->line_arena, 1, sizeof *line);

	line->number = item->line;
	if (!strpbrk(item->text, "\r\n"))
		line->text = arena_strndup(reader->line_arena, item->text, strlen(item->text));
	if (!line->text || reader->retention == RETAIN_TREES)
		line->tree = json_copy(item->value, reader->line_arena);
	return line;
}

static void read_line(void *context, const JsonItem *item)
{
	Reader *reader = context;
	const Json *line = item->value;

	reader->builder.line = item->line;
	reader->scratch = item->arena;
	if (line->kind != JSON_OBJECT)
		raise_line_error(&reader->builder, "a line must be a JSON object");
	bool is_op = json_get_member(line, "op") != nullptr;

	if (!is_op && json_get_member(line, "failed"))
		raise_upstream_error(get_required_string(reader, line, "failed"),
		                     json_get_member(line, "shown_on") ? get_required_string(reader, line, "shown_on")
		                                                       : "");
	if (reader->has_end)
		raise_line_error(&reader->builder, "the stream continues after its end line");
	if (reader->retention)
		reader->source_line = retain_line(reader, item);
	if (reader->retention == RETAIN_TREES)
		line = &reader->source_line->tree;
	if (reader->has_header && is_op)
		read_op(reader, line);
	else if (reader->has_header && json_get_member(line, "block"))
		read_block_boundary(reader, line);
	else
		read_other_line(reader, line);
}

Program *read_op_stream(const PeekedInput *input, LineRetention retention)
{
	const char *name = input->stream.name;
	Reader reader = { .builder = create_program_builder(name), .retention = retention };
	JsonItemOptions lines = { .keeps_text = retention != RETAIN_NOTHING,
		                  .handle_item = read_line,
		                  .context = &reader };

	if (input->kind != FILE_OP_STREAM && input->kind != FILE_JSON)
		raise_file_type_error(name, input->kind, FILE_OP_STREAM);
	if (retention) {
		reader.line_arena = arena_new();
		reader.line_arena->is_persistent = true;
	}
	if (!json_read_items(input->stream, input->start, input->size, &lines) || !reader.has_end)
		raise_error("%s: the op stream stops after line %" PRId64
		            ", without its end line: an earlier stage failed, or a filter dropped the line",
		            name, reader.builder.line);
	return reader.builder.program;
}

Program *read_program(Stream input)
{
	PeekedInput peeked = peek_input(input);

	return read_op_stream(&peeked, RETAIN_NOTHING);
}
