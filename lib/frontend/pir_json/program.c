/* The front end for Paddle 3's .json programs. It holds one top-level op, with its bodies, in memory at a time. */
#include "frontend/pir_json/decoder.h"

/* Program versions differ in the attributes of ops, which are read by name, so every version is accepted. */
static void translate_header(Decoder *decoder, const Json *base_code)
{
	const char *magic = json_get_string(json_get_member(base_code, "magic"));
	int64_t version;

	if (!magic || !is_same_string(magic, "pir") || !json_to_int(json_get_member(base_code, "version"), &version))
		raise_file_type_error(decoder->name, FILE_JSON, FILE_PROGRAM);
	write_header(decoder->writer, version);
	decoder->has_header = true;
}

static void translate_top_level_op(void *context, const JsonItem *item)
{
	Decoder *decoder = context;
	/* If a tool has reordered the keys, "base_code" may follow the ops. */
	const Json *base_code = decoder->has_header ? nullptr : json_get_member(&item->root, "base_code");

	if (base_code)
		translate_header(decoder, base_code);
	decoder->item = item;
	decoder->op_tag = "the program";
	translate_op(decoder, item->value, 0);
}

static void check_program(const Decoder *decoder, const Json *root)
{
	const Json *regions = json_get_member(json_get_member(root, "program"), "regions");
	const Json *blocks = json_get_member(json_get_item(regions, 0), "blocks");

	if (json_get_length(regions) != 1 || json_get_length(blocks) != 1 ||
	    !json_is(json_get_member(json_get_item(blocks, 0), "ops"), JSON_ARRAY))
		raise_error("%s: a program must be one region with one block of ops; download or export it again",
		            decoder->name);
	if (decoder->has_training_op && !decoder->has_output)
		raise_error("%s: is a training or start-up program, with no outputs; "
		            "export the model for inference with paddle.jit.save",
		            decoder->name);
}

/* More than half of a program is a few distinct types, which follow "TT":, and attributes, which start with {"AT": */
static const char *find_type_or_attribute(const char *text)
{
	for (const char *match = text; (match = strchr(match, 'T')); match++) {
		if (strncmp(match, "TT\":{", 5) == 0)
			return match + 4;
		if (match - text >= 3 && strncmp(match - 3, "{\"AT\"", 5) == 0)
			return match - 3;
	}
	return nullptr;
}

ProgramInterface translate_pir_json(const PeekedInput *input, OpWriter *writer)
{
	static const char *const path[] = { "program", "regions", nullptr, "blocks", nullptr, "ops" };
	Decoder decoder = { .name = input->stream.name, .writer = writer };
	JsonItemOptions ops = { path, countof(path), .find_cacheable = find_type_or_attribute,
		                .handle_item = translate_top_level_op, .context = &decoder };
	const Json *root = json_read_items(input->stream, input->start, input->size, &ops);

	if (!root)
		raise_error("%s: the JSON is truncated; download or copy it again", decoder.name);
	if (!decoder.has_header)
		translate_header(&decoder, json_get_member(root, "base_code"));
	check_program(&decoder, root);
	return decoder.interface;
}
