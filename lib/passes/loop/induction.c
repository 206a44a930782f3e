/* Induction variables with a constant limit, and the buffers that they index. */
#include "passes/loop/control.h"

/* Matches a counter with step 1, a constant start and a constant limit. In the body it is in [`first`, `last`]. */
static bool match_induction_variable(CarriedValue value, Value **conditions, int64_t *first, int64_t *last)
{
	const Node *sum = (*value.next)->producer;
	DType dtype = get_dtype(*value.argument);
	int64_t step, limit;

	if ((dtype != DTYPE_INT32 && dtype != DTYPE_INT64) || count_elements(&(*value.argument)->type) != 1 ||
	    !try_get_int(*value.initial, first) || *first < 0 || !has_opcode(sum, ONNX_ADD) ||
	    sum->inputs.at[0] != *value.argument || !try_get_int(sum->inputs.at[1], &step) || step != 1)
		return false;
	for_each(condition, conditions) {
		const Node *comparison = (*condition)->producer;

		if (has_opcode(comparison, ONNX_LESS) && comparison->inputs.at[0] == *value.next &&
		    try_get_int(comparison->inputs.at[1], &limit) && limit > *first && limit < INT32_MAX) {
			*last = limit - 1;
			return true;
		}
	}
	return false;
}

static bool is_filled_with_dim(const Value *value, Dim dim)
{
	while (has_opcode(value->producer, ONNX_EXPAND))
		value = value->producer->inputs.at[0];
	return value->elements && count_elements(&value->type) == 1 && value->elements[0] == dim;
}

/* Whether each iteration overwrites the whole slice at index `iteration` on `axis`, and nothing reads `buffer`. */
static bool is_filled_in_order(const LoopView *loop, CarriedValue buffer, Dim iteration, int *axis)
{
	const Node *scatter = (*buffer.next)->producer;
	Type slice = (*buffer.argument)->type;

	if (!(has_opcode(scatter, ONNX_SCATTER_ELEMENTS) || has_opcode(scatter, ONNX_SCATTER)) ||
	    get_use_count(loop->rewriter, *buffer.argument) != 1 || get_use_count(loop->rewriter, *buffer.next) != 1 ||
	    scatter->inputs.at[0] != *buffer.argument || slice.rank < 1 ||
	    !is_same_string(get_string_attr(scatter, "reduction", "none"), "none") ||
	    !is_filled_with_dim(scatter->inputs.at[1], iteration))
		return false;
	int64_t scatter_axis = get_int_attr(scatter, "axis", 0);

	if (scatter_axis < 0 || scatter_axis >= slice.rank ||
	    slice.dims[scatter_axis] <= dim_get_max(loop->rewriter->model->symbols, iteration) ||
	    (*buffer.initial)->type.rank != slice.rank)
		return false;
	*axis = (int)scatter_axis;
	slice.dims[*axis] = 1;
	return is_same_tensor_type(&slice, &scatter->inputs.at[2]->type);
}

static Value *add_scan_output(LoopView *loop, Value *slice)
{
	Node *node = loop->node;
	Values outputs = values_new(node->outputs.count + 1);
	Type type = make_type(get_dtype(slice), ints_concat(INTS(dim_new_unknown(loop->rewriter->model->symbols, 0)),
	                                                    get_dims(&slice->type)));
	Value *scan_output = value_new(type);

	memcpy(outputs.at, node->outputs.at, (size_t)node->outputs.count * sizeof(Value *));
	outputs.at[node->outputs.count] = scan_output;
	node->outputs = outputs;
	scan_output->producer = node;
	SIDE_ENTRY(&loop->rewriter->use_counts, scan_output) = 1;
	arrput(loop->body->outputs, slice);
	return scan_output;
}

/* Loop result -> Concat(scan output of the written slices, the slices of the initial buffer that are not written). */
static void convert_buffer_to_scan_output(LoopView *loop, int index, int axis, Value *trip_count)
{
	Builder *builder = loop->rewriter->builder;
	Graph *outer = builder->graph;
	CarriedValue buffer = get_carried(loop, index);
	Node **preceding_nodes = outer->nodes;

	builder->graph = loop->body;
	Value *slice = emit_squeeze(builder, (*buffer.next)->producer->inputs.at[2], INTS(axis));
	Value *scan_output = add_scan_output(loop, slice);

	builder->graph = outer;
	outer->nodes = loop->epilogue;
	SIDE_ENTRY(&loop->rewriter->use_counts, trip_count)++;

	Value *written_count = emit_reshape_to_vector(builder, emit_cast(builder, trip_count, DTYPE_INT64));
	Value *unwritten = emit_slice(builder, *buffer.initial, INTS(axis), written_count,
	                              emit_ints(builder, INTS(INT64_MAX)), nullptr);
	Value *full_buffer =
	        emit_concat(builder, VALUES(emit_move_axis(builder, scan_output, 0, axis), unwritten), axis);

	redefine_value(loop->rewriter, get_carried(loop, index).result,
	               assume_dims(builder, full_buffer, get_dims(&(*buffer.initial)->type)));
	loop->epilogue = outer->nodes;
	outer->nodes = preceding_nodes;
	loop->has_changed = true;
}

static void convert_buffers_to_scan_outputs(LoopView *loop, int counter_index)
{
	Dim iteration = (*get_carried(loop, counter_index).argument)->elements[0];
	int axis;

	for (int i = 0; i < count_carried(loop); i++)
		if (get_use_count(loop->rewriter, *get_carried(loop, i).result) &&
		    is_filled_in_order(loop, get_carried(loop, i), iteration, &axis))
			convert_buffer_to_scan_output(loop, i, axis, *get_carried(loop, counter_index).result);
}

void simplify_induction_variables(LoopView *loop)
{
	Symbols *symbols = loop->rewriter->model->symbols;
	Value **conditions = list_loop_conditions(loop);
	int64_t first, last;

	for (int i = 0; i < count_carried(loop); i++) {
		Value *counter = *get_carried(loop, i).argument;

		if (!match_induction_variable(get_carried(loop, i), conditions, &first, &last))
			continue;
		if (!counter->elements || dim_get_max(symbols, counter->elements[0]) > last) {
			Dim iteration =
			        dim_add(symbols, first, dim_min(symbols, dim_new_unknown(symbols, 0), last - first));

			counter->elements = arena_memdup(&iteration, sizeof iteration);
			loop->has_changed = true;
		} else if (first == 0 && loop->has_first_iteration) {
			convert_buffers_to_scan_outputs(loop, i);
		}
	}
}
