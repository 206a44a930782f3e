/* Writes an edited program from its retained source lines. */
#include "pir/edit.h"

#include "pir/format.h"

typedef struct {
	Program *program;
	Stream output;
	JsonWriter *json;
	ptrdiff_t next_line;
	struct {
		const char *key;
		bool value;
	} *used_tensors;
	struct {
		const SourceFile *key;
		bool value;
	} *used_files;
} LineWriter;

static void mark_parameter(LineWriter *writer, const PirOp *op)
{
	const char *name = json_get_string(json_get_member(&op->attrs, "name"));
	const SourceFile *file = name ? shget(writer->program->weight_locations, name).file : nullptr;

	if (file) {
		shput(writer->used_tensors, name, true);
		hmput(writer->used_files, file, true);
	}
}

static void mark_parameters(LineWriter *writer, const Block *block)
{
	for_each(op, block->ops) {
		if (is_same_string((*op)->name, "parameter"))
			mark_parameter(writer, *op);
		for_each(body, (*op)->blocks)
			mark_parameters(writer, *body);
	}
}

static void write_line(LineWriter *writer, const SourceLine *line)
{
	if (line->text) {
		json_write_serialized(writer->output, line->text);
		write_bytes(writer->output, "\n", 1);
		return;
	}
	/* Users grep for the start of an op's line, so "op" comes first even if a filter has sorted the keys. */
	const Json *name = json_get_member(&line->tree, "op");

	json_begin_object(writer->json);
	if (name)
		json_put_member(writer->json, "op", name);
	for_each_json(member, &line->tree)
		if (!is_same_string(member->key, "op"))
			json_put_member(writer->json, member->key, member);
	json_end_object(writer->json);
	json_end_line(writer->json);
	json_flush(writer->json, writer->output);
}

static bool is_line_used(LineWriter *writer, const SourceLine *line)
{
	if (line->tensor_name)
		return shget(writer->used_tensors, line->tensor_name);
	return !line->file || hmget(writer->used_files, line->file);
}

/* The other lines keep their order relative to the ops and blocks. */
static void write_other_lines_before(LineWriter *writer, int64_t number)
{
	SourceLine **lines = writer->program->other_lines;

	/* The last one is the end line. */
	for (; writer->next_line < arrlen(lines) - 1 && lines[writer->next_line]->number < number; writer->next_line++)
		if (is_line_used(writer, lines[writer->next_line]))
			write_line(writer, lines[writer->next_line]);
}

static void write_in_order(LineWriter *writer, const SourceLine *line)
{
	write_other_lines_before(writer, line->number);
	write_line(writer, line);
}

static void write_block(LineWriter *writer, const Block *block)
{
	for_each(op, block->ops) {
		write_in_order(writer, (*op)->source_line);
		for_each(body, (*op)->blocks) {
			write_in_order(writer, (*body)->begin_line);
			write_block(writer, *body);
			write_in_order(writer, (*body)->end_line);
		}
	}
}

void write_program(Program *program, Stream output)
{
	LineWriter writer = { .program = program, .output = output, .json = json_create_writer(false), .next_line = 1 };

	mark_parameters(&writer, program->top);
	write_line(&writer, program->other_lines[0]);
	write_block(&writer, program->top);
	write_other_lines_before(&writer, INT64_MAX);
	write_line(&writer, arrlast(program->other_lines));
	flush_output(output);
}
