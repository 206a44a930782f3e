/* Folds constant conditions, and converts branches to selects. */
#include "builder/control.h"
#include "builder/kernels.h"
#include "passes/loop/control.h"

static Value *try_convert_output_to_select(Rewriter *rewriter, const Node *node, int index)
{
	Graph *branches[] = { get_branch(node, true), get_branch(node, false) };
	Value *then_value = branches[0]->outputs[index], *else_value = branches[1]->outputs[index];
	const Type *condition = &node->inputs.at[0]->type;
	DType dtype = get_dtype(then_value);

	if (condition->dtype != DTYPE_BOOL || condition->rank != 0 || !dtype || dtype != get_dtype(else_value) ||
	    then_value->type.is_sequence || !(dtype == DTYPE_BOOL || has_kernel(rewriter->builder, ONNX_WHERE, dtype)))
		return nullptr;
	return try_if_conversion(rewriter->builder, node->inputs.at[0], VALUES(then_value, else_value), branches);
}

bool simplify_if_outputs(Rewriter *rewriter, Node *node)
{
	Graph *then_branch = get_branch(node, true), *else_branch = get_branch(node, false);
	int output_count = node->outputs.count, live_count = 0;

	for (int i = 0; i < output_count; i++) {
		Value *selected = get_use_count(rewriter, node->outputs.at[i])
		                          ? try_convert_output_to_select(rewriter, node, i)
		                          : nullptr;

		if (selected)
			redefine_value(rewriter, &node->outputs.at[i], selected);
		if (!get_use_count(rewriter, node->outputs.at[i]))
			continue;
		then_branch->outputs[live_count] = then_branch->outputs[i];
		else_branch->outputs[live_count] = else_branch->outputs[i];
		node->outputs.at[live_count++] = node->outputs.at[i];
	}
	node->outputs.count = live_count;
	arrsetlen(then_branch->outputs, (size_t)live_count);
	arrsetlen(else_branch->outputs, (size_t)live_count);
	remove_hoisted_nodes(then_branch);
	remove_hoisted_nodes(else_branch);
	return live_count < output_count;
}

/* If with a constant condition -> the nodes of the selected branch. */
static Values inline_constant_if(Rewriter *rewriter, const Node *node)
{
	int64_t bool_value;

	if (!try_get_int(node->inputs.at[0], &bool_value))
		return NO_VALUES;
	Graph *branch = get_branch(node, bool_value);

	for_each(inner, branch->nodes)
		rewrite_old_node(rewriter, *inner);

	Values results = values_new(node->outputs.count);

	for (int i = 0; i < results.count; i++)
		results.at[i] = get_replacement(rewriter, branch->outputs[i]);
	return results;
}

/* Loop with zero iterations and no scan outputs -> its initial values. */
static Values eliminate_zero_trip_loop(Rewriter *, const Node *node)
{
	int64_t trip_count = 1, condition = 1;

	if (node->outputs.count != node->inputs.count - 2)
		return NO_VALUES;
	if ((node->inputs.at[0] && try_get_int(node->inputs.at[0], &trip_count) && trip_count <= 0) ||
	    (node->inputs.at[1] && try_get_int(node->inputs.at[1], &condition) && !condition))
		return copy_values((Values){ .at = node->inputs.at + 2, .count = node->outputs.count });
	return NO_VALUES;
}

/* Where(c, 1, 0) -> Cast(c), and Where(c, 0, 1) -> Cast(Not(c)). They come from `if c: flag = True`. */
static Values convert_where_to_cast(Rewriter *rewriter, const Node *node)
{
	Value *condition = node->inputs.at[0];
	Type type = node->outputs.at[0]->type;
	Attrs to = ATTRS(INT_ATTR("to", type.dtype));
	bool is_negated = is_filled_with(node->inputs.at[1], 0);

	type.dtype = DTYPE_BOOL;
	if (!is_integer(get_dtype(node->outputs.at[0])) || !is_filled_with(node->inputs.at[1], !is_negated) ||
	    !is_filled_with(node->inputs.at[2], is_negated) || !is_same_tensor_type(&type, &condition->type))
		return NO_VALUES;
	if (is_negated)
		condition = emit_op(rewriter->builder, ONNX_NOT, VALUES(condition), NO_ATTRS);
	return wrap_value(emit_op(rewriter->builder, ONNX_CAST, VALUES(condition), to));
}

/* Cast(x, bool) -> true, if the symbolic value of x is at least 1. */
static Values fold_positive_to_true(Rewriter *rewriter, const Node *node)
{
	const Value *x = node->inputs.at[0];
	const Type *type = &node->outputs.at[0]->type;

	if (type->dtype != DTYPE_BOOL || !x->elements || count_elements(type) != 1 ||
	    dim_get_min(rewriter->model->symbols, x->elements[0]) < 1)
		return NO_VALUES;
	Tensor *result = tensor_new(type);

	tensor_set_int(result, 0, 1);
	return wrap_value(intern_constant(rewriter->builder, result));
}

const RewritePattern branch_rewrites[] = {
	{ OPCODES(ONNX_IF), PATTERN(inline_constant_if), .is_early = true },
	{ OPCODES(ONNX_LOOP), PATTERN(eliminate_zero_trip_loop), .is_early = true },
	{ OPCODES(ONNX_WHERE), PATTERN(convert_where_to_cast) },
	{ OPCODES(ONNX_CAST), PATTERN(fold_positive_to_true) },
	{},
};
