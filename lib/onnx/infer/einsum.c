/* The shape rule for Einsum. */
#include "onnx/infer/einsum.h"
#include "onnx/infer/rules.h"

constexpr int LETTER_COUNT = 'z' + 1;

typedef struct {
	Dim dims[LETTER_COUNT];
	int use_counts[LETTER_COUNT];
	Type ellipsis;
} Bindings;

Subscripts read_subscripts(const char **cursor)
{
	Subscripts subscripts = { .ellipsis = -1 };

	for (; **cursor && **cursor != ',' && **cursor != '-'; ++*cursor) {
		char letter = **cursor;

		if (((letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z')) &&
		    subscripts.count < MAX_RANK) {
			subscripts.letters[subscripts.count++] = (unsigned char)letter;
		} else if (strncmp(*cursor, "...", 3) == 0 && subscripts.ellipsis < 0) {
			subscripts.ellipsis = subscripts.count;
			*cursor += 2;
		} else if (letter != ' ') {
			raise_error("the equation of an Einsum is malformed");
		}
	}
	return subscripts;
}

static void bind_operand(const Call *call, Bindings *bindings, const Subscripts *subscripts, int index)
{
	Type type = subscripts->ellipsis < 0 ? require_input_rank(call, index, subscripts->count)
	                                     : *get_input_type(call, index);
	int ellipsis_rank = type.rank - subscripts->count;

	if (type.rank == UNKNOWN_RANK) {
		type = make_unknown_shape(call, type.dtype, subscripts->count);
		bindings->ellipsis.rank = UNKNOWN_RANK;
		ellipsis_rank = 0;
	} else if (ellipsis_rank < 0) {
		reject_node(call, "input %d has fewer axes than subscripts", index);
	} else if (ellipsis_rank > 0) {
		Type ellipsis = make_type(type.dtype, (Ints){ type.dims + subscripts->ellipsis, ellipsis_rank });

		broadcast_into(call, &bindings->ellipsis, &ellipsis);
	}
	for (int i = 0; i < subscripts->count; i++) {
		int letter = subscripts->letters[i];
		Type letter_type =
		        make_type(type.dtype, INTS(type.dims[i < subscripts->ellipsis ? i : i + ellipsis_rank]));

		if (bindings->use_counts[letter]++)
			broadcast_into(call, &letter_type, &(Type){ .rank = 1, .dims = { bindings->dims[letter] } });
		bindings->dims[letter] = letter_type.dims[0];
	}
}

/* Without "->", the output has the ellipsis and then the letters that occur once, in alphabetical order. */
static Subscripts make_implicit_output(const Call *call, const Bindings *bindings)
{
	Subscripts result = { .ellipsis = 0 };

	for (int letter = 0; letter < LETTER_COUNT; letter++) {
		if (bindings->use_counts[letter] != 1)
			continue;
		if (result.count == MAX_RANK)
			reject_node(call, "the result has more than %d dimensions", MAX_RANK);
		result.letters[result.count++] = (unsigned char)letter;
	}
	return result;
}

static Subscripts read_explicit_output(const Call *call, const Bindings *bindings, const char *cursor)
{
	if (strncmp(cursor, "->", 2) != 0)
		reject_node(call, "the equation must have one term per input");
	cursor += 2;
	Subscripts result = read_subscripts(&cursor);

	if (*cursor)
		reject_node(call, "the equation is malformed");
	for (int i = 0; i < result.count; i++)
		if (!bindings->use_counts[result.letters[i]])
			reject_node(call, "no input has the subscript %c", result.letters[i]);
	return result;
}

void infer_einsum(Call *call)
{
	const char *cursor = get_string_attr(call->node, "equation", "");
	Bindings bindings = {};

	for (int i = 0; i < call->node->inputs.count; i++) {
		if (i > 0 && *cursor++ != ',')
			reject_node(call, "the equation must have one term per input");
		Subscripts subscripts = read_subscripts(&cursor);

		bind_operand(call, &bindings, &subscripts, i);
	}
	Subscripts result =
	        *cursor ? read_explicit_output(call, &bindings, cursor) : make_implicit_output(call, &bindings);

	call->out->dtype = get_common_dtype(call, 0, call->node->inputs.count);
	if (result.ellipsis >= 0 && bindings.ellipsis.rank == UNKNOWN_RANK)
		return;
	call->out->rank = 0;
	for (int i = 0; i <= result.count; i++) {
		for (int axis = 0; i == result.ellipsis && axis < bindings.ellipsis.rank; axis++)
			append_dim(call->out, bindings.ellipsis.dims[axis]);
		if (i < result.count)
			append_dim(call->out, bindings.dims[result.letters[i]]);
	}
}
