/* Shape rules for If, Loop and sequences. */
#include "onnx/infer/rules.h"

Type join_types(Symbols *symbols, const Type *a, const Type *b)
{
	Type joined = *a;

	if (a->dtype != b->dtype)
		joined.dtype = !a->dtype ? b->dtype : !b->dtype ? a->dtype : NO_DTYPE;
	joined.is_sequence = a->is_sequence || b->is_sequence;
	if (a->rank != b->rank)
		joined.rank = UNKNOWN_RANK;
	for (int axis = 0; axis < joined.rank; axis++)
		if (a->dims[axis] != b->dims[axis])
			joined.dims[axis] = dim_new_unknown(symbols, 0);
	return joined;
}

unsigned find_changed_axes(const Type *assumed, const Type *next)
{
	unsigned axes = 0;

	for (int axis = 0; axis < assumed->rank; axis++)
		if (next->rank != assumed->rank || next->dims[axis] != assumed->dims[axis])
			axes |= 1U << axis;
	return axes;
}

bool are_types_contradictory(const Type *a, const Type *b)
{
	if (a->dtype && b->dtype && (a->dtype != b->dtype || a->is_sequence != b->is_sequence))
		return true;
	if (a->rank == UNKNOWN_RANK || b->rank == UNKNOWN_RANK || a->is_sequence || b->is_sequence)
		return false;
	for (int axis = 0; a->rank == b->rank && axis < a->rank; axis++)
		if (a->dims[axis] >= 0 && b->dims[axis] >= 0 && a->dims[axis] != b->dims[axis])
			return true;
	return a->rank != b->rank;
}

/* For dims that can differ between the items of a sequence, or between iterations. */
static Type renew_symbols(const Call *call, Type type)
{
	for (int axis = 0; axis < type.rank; axis++)
		if (type.dims[axis] < 0)
			type.dims[axis] = make_unknown_dim(call);
	return type;
}

static Type insert_axis(const Type *type, int new_axis, Dim dim)
{
	Type result = { .dtype = type->dtype };

	for (int axis = 0; axis <= type->rank; axis++)
		append_dim(&result, axis == new_axis ? dim : type->dims[axis - (axis > new_axis)]);
	return result;
}

static bool is_empty_sequence(const Value *value)
{
	return has_opcode(value->producer, ONNX_SEQUENCE_EMPTY);
}

/* An empty sequence does not constrain the shape of the items. */
static Type join_values(const Call *call, const Value *a, const Value *b)
{
	if (a->type.dtype && b->type.dtype && a->type.dtype != b->type.dtype)
		reject_node(call, "%s and %s must have the same dtype", format_type(&a->type), format_type(&b->type));
	if (is_empty_sequence(a) || is_empty_sequence(b))
		return is_empty_sequence(a) ? b->type : a->type;
	return join_types(call->symbols, &a->type, &b->type);
}

static const Graph *get_body_attr(const Call *call, const char *name, int input_count, int output_count)
{
	const Attr *attr = find_attr(call->node, name, ATTR_GRAPH);

	if (!attr)
		reject_node(call, "attribute %s is missing", name);
	if (arrlen(attr->graph->inputs) != input_count || arrlen(attr->graph->outputs) != output_count)
		reject_node(call, "its %s must have %d inputs and %d outputs", name, input_count, output_count);
	return attr->graph;
}

/* A trip count, an iteration number or a condition. */
static void check_control_value(const Call *call, const Value *value, DType dtype, const char *role)
{
	if (value && ((value->type.dtype && value->type.dtype != dtype) || value->type.is_sequence ||
	              (is_static(&value->type) && count_elements(&value->type) != 1)))
		reject_node(call, "its %s must be one %s, not %s", role, get_dtype_name(dtype),
		            format_type(&value->type));
}

void infer_if(Call *call)
{
	check_control_value(call, get_input(call->node, 0), DTYPE_BOOL, "condition");

	int count = call->node->outputs.count;
	const Graph *then_branch = get_body_attr(call, "then_branch", 0, count),
	            *else_branch = get_body_attr(call, "else_branch", 0, count);

	for (int i = 0; i < count; i++)
		call->out[i] = join_values(call, then_branch->outputs[i], else_branch->outputs[i]);
}

/* A symbol of the body is valid for one iteration, so the output keeps only the symbols of the initial value. */
static Type infer_carried_type(const Call *call, const Type *initial, Type in_body)
{
	for (int axis = 0; axis < in_body.rank; axis++)
		if (in_body.dims[axis] < 0 &&
		    (initial->rank != in_body.rank || initial->dims[axis] != in_body.dims[axis]))
			in_body.dims[axis] = make_unknown_dim(call);
	return in_body;
}

static void check_loop_signature(const Call *call, const Graph *body, int carried_count)
{
	const Value *trip_count = get_input(call->node, 0), *condition = get_input(call->node, 1);

	check_control_value(call, trip_count, DTYPE_INT64, "trip count");
	check_control_value(call, body->inputs[0], DTYPE_INT64, "iteration number");
	check_control_value(call, condition, DTYPE_BOOL, "condition");
	check_control_value(call, body->inputs[1], DTYPE_BOOL, "body's condition input");
	check_control_value(call, body->outputs[0], DTYPE_BOOL, "body's condition output");
	if (condition && are_types_contradictory(&condition->type, &body->inputs[1]->type))
		reject_node(call, "its condition is %s, but the body takes %s", format_type(&condition->type),
		            format_type(&body->inputs[1]->type));
	for (int i = 0; i < carried_count; i++) {
		const Type *argument = &body->inputs[i + 2]->type;
		const Type *sources[] = { get_input_type(call, i + 2), &body->outputs[i + 1]->type };

		for (int is_next = 0; is_next < 2; is_next++)
			if (are_types_contradictory(sources[is_next], argument))
				reject_node(call, "carried value %d is %s %s, but the body takes %s", i,
				            format_type(sources[is_next]),
				            is_next ? "after an iteration" : "at the start", format_type(argument));
	}
}

void infer_loop(Call *call)
{
	int carried_count = call->node->inputs.count - 2, count = call->node->outputs.count;
	const Graph *body = get_body_attr(call, "body", carried_count + 2, count + 1);

	if (count < carried_count)
		reject_node(call, "it carries %d values, but has only %d outputs", carried_count, count);
	check_loop_signature(call, body, carried_count);
	for (int i = 0; i < carried_count; i++)
		call->out[i] = infer_carried_type(call, get_input_type(call, i + 2), body->inputs[i + 2]->type);
	Dim iterations = make_unknown_dim(call);

	for (int i = carried_count; i < count; i++) {
		Type item = renew_symbols(call, body->outputs[i + 1]->type);

		call->out[i] = item.rank == UNKNOWN_RANK ? item : insert_axis(&item, 0, iterations);
	}
}

static Type get_item_type(const Call *call)
{
	Type item = *get_input_type(call, 0);

	if (item.dtype && !item.is_sequence)
		reject_node(call, "input 0 must be a sequence");
	item.is_sequence = false;
	return item;
}

static void set_sequence_output(Call *call, Type item)
{
	*call->out = item;
	call->out->is_sequence = true;
}

void infer_sequence_empty(Call *call)
{
	set_sequence_output(call, make_unknown_shape(call, get_dtype_attr(call, "dtype", DTYPE_FLOAT32), UNKNOWN_RANK));
}

void infer_sequence_construct(Call *call)
{
	Type item = *get_input_type(call, 0);

	get_common_dtype(call, 0, call->node->inputs.count);
	for (int i = 1; i < call->node->inputs.count; i++)
		item = join_types(call->symbols, &item, get_input_type(call, i));
	set_sequence_output(call, item);
}

void infer_sequence_insert(Call *call)
{
	get_item_type(call);
	set_sequence_output(call, join_values(call, get_input(call->node, 0), get_input(call->node, 1)));
}

void infer_sequence_erase(Call *call)
{
	set_sequence_output(call, get_item_type(call));
}

void infer_sequence_at(Call *call)
{
	*call->out = renew_symbols(call, get_item_type(call));
}

void infer_sequence_length(Call *call)
{
	get_item_type(call);
	*call->out = make_type(DTYPE_INT64, NO_INTS);
}

void infer_split_to_sequence(Call *call)
{
	Type item = *get_input_type(call, 0);
	const Value *split = get_input(call->node, 1);

	if (item.rank != UNKNOWN_RANK) {
		int axis = check_axis(call, get_int_attr(call->node, "axis", 0), item.rank);

		item.dims[axis] = split ? make_unknown_dim(call) : 1;
		if (!split && !get_int_attr(call->node, "keepdims", 1))
			memmove(item.dims + axis, item.dims + axis + 1, (size_t)(--item.rank - axis) * sizeof(Dim));
	}
	set_sequence_output(call, item);
}

void infer_concat_from_sequence(Call *call)
{
	Type *out = call->out;
	bool has_new_axis = get_int_attr(call->node, "new_axis", 0);

	infer_sequence_at(call);
	if (out->rank == UNKNOWN_RANK)
		return;
	int axis = check_axis(call, get_int_attr(call->node, "axis", 0), out->rank + has_new_axis);

	if (has_new_axis)
		*out = insert_axis(out, axis, make_unknown_dim(call));
	else
		out->dims[axis] = make_unknown_dim(call);
}
