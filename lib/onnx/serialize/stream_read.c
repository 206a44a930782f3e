#include "onnx/serialize/stream.h"

#include "onnx/ir/weight.h"
#include "onnx/serialize/unpack.h"
#include "paddle/record.h"
#include "storage/fingerprint.h"

typedef struct {
	Stream input;
	const NodeProto *header;
	Unpacker unpacker;
	int64_t record_number;   /* of the record that is being read, counting from 1 */
	bool is_record_complete; /* all its bytes have arrived */
	const NodeProto *record; /* if it is not a node */
	struct {
		int64_t key;
		SourceFile *value;
	} *files;
	struct {
		const char *key;
		SourceFile *value;
	} *files_by_path; /* several records can describe one file, which has one fingerprint */
	const char *failure, *failure_shown_on;
	bool has_ended;
} Reader;

#define REQUIRED(record, name, type) require_attribute(record, name, ATTRIBUTE_TYPE(type))

static const AttributeProto *require_attribute(const NodeProto *record, const char *name,
                                               Onnx__AttributeProto__AttributeType type)
{
	const AttributeProto *attribute = find_attribute_proto(record, name);

	if (!attribute || attribute->type != type)
		raise_error("attribute %s is missing or has the wrong type; see onnx-nodes(5)", name);
	check_value_field(attribute);
	return attribute;
}

static int64_t get_int(const NodeProto *record, const char *name)
{
	return REQUIRED(record, name, INT)->i;
}

static const char *get_string(const NodeProto *record, const char *name)
{
	return unpack_string(REQUIRED(record, name, STRING)->s);
}

static const TypeProto *get_type(const NodeProto *record)
{
	const TypeProto *type = REQUIRED(record, "type", TYPE_PROTO)->tp;

	if (!type)
		raise_error("the type is empty");
	return type;
}

static const char *get_only_name(char *const *names, size_t count, const char *role)
{
	if (count != 1)
		raise_error("needs one %s, not %zu; see onnx-nodes(5)", role, count);
	return names[0];
}

static const char *get_output_name(const NodeProto *record)
{
	return copy_name(get_only_name(record->output, record->n_output, "output"));
}

static const char *get_input_name(const NodeProto *record)
{
	return get_only_name(record->input, record->n_input, "input");
}

static SourceFile *get_file(Reader *reader, const NodeProto *record)
{
	int64_t id = get_int(record, "file");
	SourceFile *file = hmget(reader->files, id);

	if (!file)
		raise_error("no earlier File record has the id %" PRId64, id);
	return file;
}

static const SourceFile *register_weight_file(Reader *reader, SourceFile *file)
{
	if (!file->fingerprint) {
		file->format = &paddle_record_format;
		file->fingerprint = NEW(Fingerprint);
		arrput(reader->unpacker.model->weight_files, file);
	}
	return file;
}

static void read_header(Reader *reader, const NodeProto *record)
{
	int64_t version = get_int(record, "version");

	if (version != STREAM_VERSION)
		raise_error("is a node stream of version %" PRId64
		            ", and this program reads version %d; make the stream again",
		            version, STREAM_VERSION);
	int64_t opset = get_int(record, "opset");

	if (opset < MIN_OPSET || opset > MAX_OPSET)
		raise_error("opset %" PRId64 " is not one of %d to %d", opset, MIN_OPSET, MAX_OPSET);
	reader->unpacker.model = model_new((int)opset);
	reader->unpacker.graph = reader->unpacker.model->graph;
}

static void read_input(Reader *reader, const NodeProto *record)
{
	add_input(&reader->unpacker, get_output_name(record), unpack_type(&reader->unpacker, get_type(record)));
}

static void read_output(Reader *reader, const NodeProto *record)
{
	Model *model = reader->unpacker.model;

	unpack_output(&reader->unpacker, get_input_name(record), get_type(record));
	arrput(model->output_names, arrlast(model->graph->outputs)->name);
}

static void read_type(Reader *reader, const NodeProto *record)
{
	declare_type(&reader->unpacker, get_input_name(record), get_type(record));
}

static void read_initializer(Reader *reader, const NodeProto *record)
{
	const Tensor *tensor = unpack_tensor(REQUIRED(record, "value", TENSOR)->t);

	define_value(&reader->unpacker, get_output_name(record), make_constant_value(tensor));
}

static void read_weight_record(Reader *reader, const NodeProto *record)
{
	const AttributeProto *dims = REQUIRED(record, "dims", INTS);
	int64_t dtype = get_int(record, "dtype");
	Value *value = value_new(make_static_type(dtype, dims->ints, dims->n_ints));
	Weight *weight = NEW(Weight);

	if (find_attribute_proto(record, "stored_dims"))
		dims = REQUIRED(record, "stored_dims", INTS);
	if (find_attribute_proto(record, "stored_dtype"))
		dtype = get_int(record, "stored_dtype");
	weight->stored = make_static_type(dtype, dims->ints, dims->n_ints);
	if (find_attribute_proto(record, "file"))
		weight->location = (TensorLocation){ register_weight_file(reader, get_file(reader, record)),
			                             get_int(record, "offset") };
	if (find_attribute_proto(record, "scale")) {
		weight->scale = unpack_tensor(REQUIRED(record, "scale", TENSOR)->t);
		weight->scale_run = get_int(record, "scale_run");
	}
	value->weight = weight;
	define_value(&reader->unpacker, get_output_name(record), value);
	check_weight_transform(value);
}

static void read_fingerprint(const NodeProto *record, Fingerprint *fingerprint)
{
	const AttributeProto *triples = REQUIRED(record, "checksums", INTS);

	if (triples->n_ints % 3)
		raise_error("attribute checksums has %zu integers, which is not a multiple of 3", triples->n_ints);
	for (size_t index = 0; index < triples->n_ints; index += 3) {
		ByteRange range = { triples->ints[index], triples->ints[index + 1] };

		hmput(fingerprint->checksums, range, (uint64_t)triples->ints[index + 2]);
	}
	if (find_attribute_proto(record, "change_stamp"))
		fingerprint->change_stamp = (uint64_t)get_int(record, "change_stamp");
}

static void read_file(Reader *reader, const NodeProto *record)
{
	SourceFile *file = NEW(SourceFile);
	int64_t id = get_int(record, "id");

	file->path = get_string(record, "path");
	file->member = find_attribute_proto(record, "member") ? get_string(record, "member") : nullptr;
	file->size = get_int(record, "size");
	file->modified_ns = get_int(record, "modified_ns");
	if (!is_stored_path_absolute(file->path))
		raise_error("the path %s is not absolute", file->path);
	if (hmget(reader->files, id))
		raise_error("an earlier File record has the id %" PRId64, id);

	SourceFile *earlier = shget(reader->files_by_path, file->path);

	if (is_same_source_file(earlier, file))
		file = earlier;
	shput(reader->files_by_path, file->path, file);
	hmput(reader->files, id, file);
	if (find_attribute_proto(record, "checksums"))
		read_fingerprint(record, register_weight_file(reader, file)->fingerprint);
}

static void read_side_file(Reader *reader, const NodeProto *record)
{
	const SourceFile *file = get_file(reader, record);

	arrput(reader->unpacker.model->side_files, *file);
}

static void read_metadata(Reader *reader, const NodeProto *record)
{
	Metadata entry = { get_string(record, "key"), get_string(record, "value") };

	arrput(reader->unpacker.model->metadata, entry);
}

static void read_failure(Reader *reader, const NodeProto *record)
{
	reader->failure_shown_on = find_attribute_proto(record, "shown_on") ? get_string(record, "shown_on") : "";
	reader->failure = get_string(record, "message");
	reader->has_ended = true;
}

static void read_end(Reader *reader, const NodeProto *)
{
	if (!arrlen(reader->unpacker.graph->outputs))
		raise_error("the model has no outputs");
	expect_end_of_stream(reader->input);
	reader->has_ended = true;
}

static void dispatch_record(Reader *reader, const NodeProto *record)
{
	static const struct {
		const char *kind;
		void (*handle)(Reader *reader, const NodeProto *record);
	} kinds[] = {
		{ "Weight", read_weight_record },
		{ "Initializer", read_initializer },
		{ "Type", read_type },
		{ "Input", read_input },
		{ "Output", read_output },
		{ "File", read_file },
		{ "Metadata", read_metadata },
		{ "SideFile", read_side_file },
		{ "Failure", read_failure },
		{ "End", read_end },
	};

	reader->record = record;
	for (size_t i = 0; i < countof(kinds); i++) {
		if (is_same_string(kinds[i].kind, get_string_or_empty(record->op_type))) {
			kinds[i].handle(reader, record);
			reader->record = nullptr;
			return;
		}
	}
	raise_error("this kind of record is not valid here; see onnx-nodes(5)");
}

static void read_records(void *context)
{
	Reader *reader = context;
	Arena *scratch = &reader->unpacker.scratch[0];

	read_header(reader, reader->header);
	for (reader->record_number = 2; !reader->has_ended; reader->record_number++) {
		arena_reset(scratch);
		reader->is_record_complete = false;

		Bytes bytes = read_record(scratch, reader->input);

		reader->is_record_complete = true;

		const NodeProto *record = UNPACK(scratch, node_proto, bytes);

		if (is_same_string(get_string_or_empty(record->domain), STREAM_DOMAIN))
			dispatch_record(reader, record);
		else
			unpack_node(&reader->unpacker, record);
	}
}

static const char *format_location(const Reader *reader)
{
	const Node *node = reader->unpacker.node;

	if (node && node->name)
		return format(": record %" PRId64 ", node '%s'", reader->record_number, node->name);
	if (node || reader->record)
		return format(": record %" PRId64 " (%s)", reader->record_number,
		              node ? get_op_name(node) : get_string_or_empty(reader->record->op_type));
	return reader->is_record_complete ? format(": record %" PRId64, reader->record_number) : "";
}

Model *read_model(Stream input)
{
	Reader reader = { .input = input, .header = read_header_record(input) };
	const Error *error = try_call(ERROR_ANY, read_records, &reader);
	const char *location = format_location(&reader);

	unpacker_free(&reader.unpacker);
	if (error)
		raise_error_of_kind(error->kind, "%s%s: %s", input.name, location, error->message);
	if (reader.failure)
		raise_upstream_error(reader.failure, reader.failure_shown_on);
	return reader.unpacker.model;
}
