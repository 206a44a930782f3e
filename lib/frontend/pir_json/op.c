#include "frontend/pir_json/decoder.h"

#include "base/limits.h"

constexpr int MAX_OP_NAME_BYTES = 256;

[[noreturn]] void raise_corrupt_op_error(const Decoder *decoder, const char *problem)
{
	raise_error("%s: line %" PRId64 ", byte %" PRId64
	            ": %s: %s; the file is corrupt, so download or export it again",
	            decoder->name, decoder->item->line, decoder->item->offset, decoder->op_tag, problem);
}

static inline const Json *get_optional_array(const Decoder *decoder, const Json *object, const char *key)
{
	const Json *array = json_get_member(object, key);

	if (array && array->kind != JSON_ARRAY)
		raise_corrupt_op_error(decoder, format("\"%s\" must be an array", key));
	return array;
}

/* `id_key` is "%" for a result, and "#" for a block argument. */
static ValueSpec decode_value(const Decoder *decoder, const Json *value, const char *id_key)
{
	int64_t id = decode_int(decoder, json_get_member(value, id_key), "a value's id");

	return (ValueSpec){ id, decode_type(decoder, json_get_member(value, "TT")) };
}

static ValueSpecs decode_values(const Decoder *decoder, const Json *list, const char *id_key)
{
	ValueSpec *values = NEW_SCRATCH(decoder, ValueSpec, json_get_length(list));

	for (int index = 0; index < json_get_length(list); index++)
		values[index] = decode_value(decoder, &list->items[index], id_key);
	return (ValueSpecs){ values, json_get_length(list) };
}

static Ints decode_operands(const Decoder *decoder, const Json *list)
{
	int64_t *ids = NEW_SCRATCH(decoder, int64_t, json_get_length(list));

	for (int index = 0; index < json_get_length(list); index++)
		ids[index] = decode_int(decoder, json_get_member(&list->items[index], "%"), "an operand's id");
	return (Ints){ ids, json_get_length(list) };
}

static void add_parameter(Decoder *decoder, const char *name, VarType type)
{
	if (type.kind != VAR_TENSOR || !type.dtype || type.dims.count > MAX_RANK)
		raise_corrupt_op_error(decoder,
		                       format("%s is not a dense tensor of at most %d dimensions", name, MAX_RANK));
	Ints dims = { arena_memdup(type.dims.at, (size_t)type.dims.count * sizeof *type.dims.at), type.dims.count };

	arrput(decoder->interface.parameters, ((Parameter){ copy_string(name, strlen(name)), type.dtype, dims, {} }));
}

static void translate_parameter(Decoder *decoder, const char *name, const Json *result, const Json *attributes,
                                bool is_persistable, int depth)
{
	if (!name || !json_is(result, JSON_OBJECT))
		raise_corrupt_op_error(decoder, "a parameter needs a name and one result");
	ValueSpec value = decode_value(decoder, result, "%");

	if (is_persistable && depth == 0)
		add_parameter(decoder, name, value.type);
	write_parameter(decoder->writer, name, json_get_string(find_attribute_data(attributes, "struct_name")), value,
	                is_persistable);
}

/* The op "p" has untagged items: "A"[3] is its name, and "OA"[0] is its persistable flag. */
static void translate_compact_parameter(Decoder *decoder, const Json *op, int depth)
{
	const char *name = json_get_string(json_get_item(json_get_member(op, "A"), 3));
	const Json *flags = get_optional_array(decoder, op, "OA");
	/* A program saved with trainable=False has no flags. Only the dropout state of an RNN then has no record. */
	int64_t is_persistable = name && !strstr(name, "__non_persistable");

	if (json_get_length(flags) && !json_to_int(flags->items, &is_persistable))
		raise_corrupt_op_error(decoder, "a parameter's flags must be integers");
	translate_parameter(decoder, name, json_get_member(op, "O"), json_get_member(op, "QA"), is_persistable != 0,
	                    depth);
}

static bool has_persistable_result(const Json *op)
{
	const Json *flags = find_attribute_data(json_get_member(op, "OA"), "persistable");

	return json_is(json_get_member(json_get_item(flags, 0), "D"), JSON_TRUE);
}

/* Paddle numbers its dialects. The op stream has their names, and omits "pd_op.". */
static const char *decode_op_name(const Decoder *decoder, const char *tag)
{
	static const char *const dialects[] = { "builtin.", "", "cf.", "custom_op.", "pd_dist." };

	if (tag[0] < '0' || tag[0] - '0' >= (int)countof(dialects) || tag[1] != '.')
		return tag;
	const char *dialect = dialects[tag[0] - '0'], *base_name = tag + 2;
	size_t dialect_length = strlen(dialect), length = dialect_length + strlen(base_name);

	if (length >= MAX_OP_NAME_BYTES)
		raise_corrupt_op_error(decoder, "its name is too long");
	if (!dialect_length)
		return base_name;
	char *name = NEW_SCRATCH(decoder, char, length + 1);

	snprintf(name, length + 1, "%s%s", dialect, base_name);
	return name;
}

/* Detects programs that are not for inference by the ops that only they contain. */
static void check_inference_op(Decoder *decoder, const char *name)
{
	static const char optimizers[] = "sgd_ momentum_ merged_momentum_ adam_ merged_adam_ adamw_ adamax_ adagrad_ "
	                                 "adadelta_ rmsprop_ lamb_ nadam_ radam_ asgd_ rprop_";
	size_t length = strlen(name);

	if (is_same_string(name, "tensorrt_engine"))
		raise_error("%s: is a TensorRT cache program, whose network is compiled into an engine; "
		            "convert the original program, which is outside the cache directory",
		            decoder->name);
	if (length && name[length - 1] == '_' && find_token(optimizers, name) >= 0)
		raise_error("%s: is a training program, because it has the optimizer op %s; "
		            "export the model for inference with paddle.jit.save",
		            decoder->name, name);
	decoder->has_training_op |= strstr(name, "_grad") || is_same_string(name, "builtin.set_parameter");
}

static void add_output(Decoder *decoder, ValueSpecs results)
{
	Ints dims = results.count ? results.at[0].type.dims : (Ints){};

	decoder->has_output = true;
	if (dims.count)
		arrput(decoder->interface.class_counts, dims.at[dims.count - 1]);
}

static void translate_region(Decoder *decoder, const Json *region, int depth)
{
	const Json *blocks = require_array(decoder, json_get_member(region, "blocks"), "a region's \"blocks\"");
	const Json *block = json_get_item(blocks, 0);

	if (blocks->count > 1)
		raise_corrupt_op_error(decoder, "a region has more than one block");
	if (depth > MAX_BODY_DEPTH)
		raise_error("%s: bodies are nested deeper than the limit of %d", decoder->name, MAX_BODY_DEPTH);
	write_block_begin(decoder->writer, decode_values(decoder, get_optional_array(decoder, block, "args"), "#"));
	for_each_json(op, get_optional_array(decoder, block, "ops"))
		translate_op(decoder, op, depth);
	write_block_end(decoder->writer);
}

void translate_op(Decoder *decoder, const Json *op, int depth)
{
	const char *tag = decoder->op_tag = get_tag(decoder, op, "an op");

	if (is_same_string(tag, "p")) {
		translate_compact_parameter(decoder, op, depth);
		return;
	}
	OpSpec spec = { .name = decode_op_name(decoder, tag) };
	const Json *attributes = get_optional_array(decoder, op, "A"), *results = get_optional_array(decoder, op, "O");

	if (is_same_string(spec.name, "data") && has_persistable_result(op)) {
		translate_parameter(decoder, json_get_string(find_attribute_data(attributes, "name")),
		                    json_get_item(results, 0), attributes, true, depth);
		return;
	}
	check_inference_op(decoder, spec.name);
	spec.operands = decode_operands(decoder, get_optional_array(decoder, op, "I"));
	spec.results = decode_values(decoder, results, "%");
	decode_attributes(decoder, attributes, &spec);
	if (is_same_string(spec.name, "fetch"))
		add_output(decoder, spec.results);
	write_op(decoder->writer, &spec);
	for_each_json(region, get_optional_array(decoder, op, "regions")) {
		translate_region(decoder, region, depth + 1);
		decoder->op_tag = tag;
	}
}
