/*
 * Decodes the ops, types and attributes of Paddle's JSON.
 *
 * Paddle's keys: "#" is a tag (an op name or a kind), "%" a value id, "TT" a type and "D" data. An op has attributes
 * "A", operands "I", results "O" and result flags "OA". An attribute has a name "N" and a value "AT".
 */
#pragma once

#include "frontend/frontend.h"

typedef struct {
	const char *name; /* of the program, for messages */
	OpWriter *writer;
	const JsonItem *item; /* the current top-level op. Decoded values are allocated in its arena */
	const char *op_tag;   /* of the current op, for messages */
	ProgramInterface interface;
	bool has_header, has_output, has_training_op;
} Decoder;

/* op.c */

/* Writes `op` and its bodies. `depth` is 0 in the top block. */
void translate_op(Decoder *decoder, const Json *op, int depth);
[[noreturn]] void raise_corrupt_op_error(const Decoder *decoder, const char *problem);

/* In these, `what` names the value in the error message. */
static inline const char *get_tag(const Decoder *decoder, const Json *object, const char *what)
{
	const char *tag = json_get_string(json_get_member(object, "#"));

	if (!tag)
		raise_corrupt_op_error(decoder, format("%s has no \"#\"", what));
	return tag;
}

static inline const Json *require_array(const Decoder *decoder, const Json *value, const char *what)
{
	if (!json_is(value, JSON_ARRAY))
		raise_corrupt_op_error(decoder, format("%s must be an array", what));
	return value;
}

static inline int64_t decode_int(const Decoder *decoder, const Json *value, const char *what)
{
	int64_t number;

	if (!json_to_int(value, &number))
		raise_corrupt_op_error(decoder, format("%s must be an integer", what));
	return number;
}

#define NEW_SCRATCH(decoder, type, count) ((type *)arena_alloc((decoder)->item->arena, (size_t)(count), sizeof(type)))

/* types.c */

VarType decode_type(const Decoder *decoder, const Json *type);

/* attributes.c */

/* The "D" of the attribute `name`, or nullptr. */
const Json *find_attribute_data(const Json *attributes, const char *name);
/* Sets the `attrs`, the `float_attr_names` and the `scope` of `op`. */
void decode_attributes(const Decoder *decoder, const Json *attributes, OpSpec *op);
