#include "pir/writer.h"

#include "pir/format.h"
#include "pir/program_builder.h"

struct OpWriter {
	ProgramBuilder *builder; /* nullptr if the sink is text */
	const SourceFile *weight_file;
	int64_t weight_file_number;

	JsonWriter *json;
	Stream output;
	bool has_header;
	Arena *scratch; /* reset after each line */
};

OpWriter *create_text_writer(Stream output)
{
	OpWriter *writer = NEW(OpWriter);

	*writer = (OpWriter){ .json = json_create_writer(false), .output = output, .scratch = arena_new() };
	return writer;
}

OpWriter *create_program_writer(const char *name, Program **program)
{
	OpWriter *writer = NEW(OpWriter);

	writer->builder = NEW(ProgramBuilder);
	*writer->builder = create_program_builder(name);
	writer->builder->line = 1; /* the header */
	*program = writer->builder->program;
	return writer;
}

/* Returns true if the line goes to the builder. Otherwise it opens the JSON object of the line. */
static bool begin_line(OpWriter *writer)
{
	if (writer->builder)
		writer->builder->line++;
	else
		json_begin_object(writer->json);
	return writer->builder;
}

static void end_line(OpWriter *writer)
{
	json_end_object(writer->json);
	json_end_line(writer->json);
	if (writer->has_header)
		json_flush(writer->json, writer->output);
	arena_reset(writer->scratch);
}

void write_header(OpWriter *writer, int64_t program_version)
{
	if (writer->builder)
		return;
	OpWriter header_writer = *writer;

	header_writer.json = json_create_writer(false);
	header_writer.has_header = writer->has_header = true;
	begin_line(&header_writer);
	json_put_string_member(header_writer.json, "stream", OP_STREAM_NAME);
	json_put_int_member(header_writer.json, "version", OP_STREAM_VERSION);
	json_put_int_member(header_writer.json, "program_version", program_version);
	end_line(&header_writer);
}

static void put_values(const OpWriter *writer, const char *key, ValueSpecs values)
{
	json_put_string(writer->json, key);
	json_begin_array(writer->json);
	for (int index = 0; index < values.count; index++) {
		Json value = encode_type(&values.at[index].type, &values.at[index].id, writer->scratch);

		json_put(writer->json, &value);
	}
	json_end_array(writer->json);
}

static void write_op_line(OpWriter *writer, OpSpec op, bool has_operand_list)
{
	if (begin_line(writer)) {
		op.attrs = json_copy(&op.attrs, get_default_arena());
		op.float_attr_names = json_copy(&op.float_attr_names, get_default_arena());
		build_op(writer->builder, &op);
		return;
	}
	json_put_string_member(writer->json, "op", op.name);
	if (op.scope)
		json_put_string_member(writer->json, "scope", op.scope);
	if (has_operand_list) {
		json_put_string(writer->json, "in");
		json_begin_array(writer->json);
		for (int index = 0; index < op.operands.count; index++)
			json_put_int(writer->json, op.operands.at[index]);
		json_end_array(writer->json);
	}
	put_values(writer, "out", op.results);
	json_put_member(writer->json, "attrs", &op.attrs);
	if (op.float_attr_names.count)
		json_put_member(writer->json, "floats", &op.float_attr_names);
	end_line(writer);
}

void write_op(OpWriter *writer, const OpSpec *op)
{
	write_op_line(writer, *op, true);
}

void write_parameter(OpWriter *writer, const char *name, const char *scope, ValueSpec result, bool is_persistable)
{
	Json attrs[] = { json_make_string(name), json_make_bool(is_persistable) };
	OpSpec op = { .name = "parameter",
		      .scope = scope,
		      .results = { &result, 1 },
		      .attrs = { .kind = JSON_OBJECT, .count = countof(attrs), .items = attrs } };

	attrs[0].key = "name";
	attrs[1].key = "persistable";
	write_op_line(writer, op, false);
}

void write_block_begin(OpWriter *writer, ValueSpecs arguments)
{
	if (begin_line(writer)) {
		build_block_begin(writer->builder, arguments);
		return;
	}
	json_put_string_member(writer->json, "block", "begin");
	put_values(writer, "args", arguments);
	end_line(writer);
}

void write_block_end(OpWriter *writer)
{
	if (begin_line(writer)) {
		build_block_end(writer->builder);
		return;
	}
	json_put_string_member(writer->json, "block", "end");
	end_line(writer);
}

static void put_file(const OpWriter *writer, const SourceFile *file)
{
	Json members = json_make_object();

	encode_file(&members, file);
	for_each_json(member, &members)
		json_put_member(writer->json, member->key, member);
}

static void write_weight_file(OpWriter *writer, const SourceFile *file)
{
	writer->weight_file = file;
	writer->weight_file_number++;
	if (begin_line(writer)) {
		build_weight_file(writer->builder, writer->weight_file_number, file);
		return;
	}
	json_put_int_member(writer->json, "weight_file", writer->weight_file_number);
	put_file(writer, file);
	end_line(writer);
}

void write_weight_location(OpWriter *writer, const char *parameter_name, TensorLocation location)
{
	if (location.file != writer->weight_file)
		write_weight_file(writer, location.file);
	if (begin_line(writer)) {
		build_weight_location(writer->builder, parameter_name, writer->weight_file_number, location.offset);
		return;
	}
	json_put_string_member(writer->json, "tensor", parameter_name);
	json_put_int_member(writer->json, "file", writer->weight_file_number);
	json_put_int_member(writer->json, "offset", location.offset);
	end_line(writer);
}

void write_side_file(OpWriter *writer, const SourceFile *file)
{
	if (begin_line(writer)) {
		build_side_file(writer->builder, file);
		return;
	}
	json_put_bool_member(writer->json, "side_file", true);
	put_file(writer, file);
	end_line(writer);
}

void write_metadata(OpWriter *writer, Metadata entry)
{
	if (begin_line(writer)) {
		build_metadata(writer->builder, entry);
		return;
	}
	json_put_string_member(writer->json, "metadata", entry.key);
	json_put_string_member(writer->json, "value", entry.value);
	end_line(writer);
}

void flush_op_writer(OpWriter *writer)
{
	if (!writer->builder)
		flush_output(writer->output);
}

void write_end(OpWriter *writer)
{
	if (begin_line(writer)) {
		build_end(writer->builder);
		return;
	}
	json_put_bool_member(writer->json, "end", true);
	end_line(writer);
	flush_output(writer->output);
	arena_free(writer->scratch);
}
