/* Simplifies chains of reshapes and transposes. */
#include "passes/peephole/rewrites.h"

/* The permutation of a Transpose. It is empty if `perm` is absent and the rank is unknown. */
static Ints get_transpose_perm(const Node *node)
{
	Ints perm = get_ints_attr(node, "perm");
	int rank = node->inputs.at[0]->type.rank;

	if (perm.count || rank == UNKNOWN_RANK)
		return perm;
	int64_t *reversed = NEW_ARRAY(int64_t, rank);

	for (int axis = 0; axis < rank; axis++)
		reversed[axis] = rank - 1 - axis;
	return (Ints){ reversed, rank };
}

/* Whether the Transpose moves only axes of size 1. */
static bool is_order_preserving_transpose(const Node *node)
{
	const Type *x = &node->inputs.at[0]->type;
	Ints perm = get_transpose_perm(node);
	int64_t previous_axis = -1;

	if (perm.count != x->rank || node->outputs.at[0]->type.rank != x->rank)
		return false;
	for (int axis = 0; axis < perm.count; axis++) {
		if (x->dims[perm.at[axis]] == 1)
			continue;
		if (perm.at[axis] < previous_axis)
			return false;
		previous_axis = perm.at[axis];
	}
	return true;
}

bool is_reshape_like(const Node *node)
{
	return has_opcode(node, ONNX_TRANSPOSE) ? is_order_preserving_transpose(node) : has_trait(node, TRAIT_RESHAPE);
}

/* Transpose(Transpose(x)) -> Transpose(x), and Transpose(x) -> x for the identity permutation. */
static Values merge_transposes(Rewriter *rewriter, const Node *node)
{
	Value *x = node->inputs.at[0];
	Ints perm = get_transpose_perm(node);
	Ints inner_perm = has_opcode(x->producer, ONNX_TRANSPOSE) ? get_transpose_perm(x->producer) : NO_INTS;
	int64_t merged[MAX_RANK];

	if (perm.count && ints_equal(perm, ints_range(0, perm.count)))
		return wrap_value(x);
	if (!perm.count || inner_perm.count != perm.count || x->type.rank != perm.count)
		return NO_VALUES;
	for (int axis = 0; axis < perm.count; axis++)
		merged[axis] = inner_perm.at[perm.at[axis]];
	return wrap_value(emit_transpose(rewriter->builder, x->producer->inputs.at[0], (Ints){ merged, perm.count }));
}

/* Returns whether removing axes of size 1 from `longer` gives `shorter`. Stores those `axes` in `buffer`. */
static bool find_extra_unit_axes(const Type *longer, const Type *shorter, int64_t *buffer, Ints *axes)
{
	int matched = 0;

	*axes = (Ints){ buffer, 0 };
	for (int axis = 0; axis < longer->rank; axis++) {
		if (matched < shorter->rank && longer->dims[axis] == shorter->dims[matched])
			matched++;
		else if (longer->dims[axis] == 1)
			buffer[axes->count++] = axis;
		else
			return false;
	}
	return matched == shorter->rank;
}

/* In the shape operand of Reshape, 0 copies a dim and -1 infers one. -1 is ambiguous if another dim can be 0. */
static Value *try_emit_constant_shape(Rewriter *rewriter, const Type *from, const Type *to)
{
	int64_t target[MAX_RANK];
	int inferred_count = 0;
	bool can_be_empty = false;

	for (int axis = 0; axis < to->rank; axis++) {
		Dim dim = to->dims[axis];
		bool is_copied = dim <= 0 && axis < from->rank && from->dims[axis] == dim;

		target[axis] = dim > 0 ? dim : is_copied ? 0 : -1;
		inferred_count += target[axis] == -1;
		can_be_empty |= is_copied && dim_get_min(rewriter->model->symbols, dim) < 1;
	}
	return inferred_count > 1 || (inferred_count && can_be_empty)
	               ? nullptr
	               : emit_ints(rewriter->builder, (Ints){ target, to->rank });
}

Value *try_emit_reshape(Rewriter *rewriter, Value *x, const Type *type)
{
	int64_t buffer[MAX_RANK];
	Ints axes;

	if (x->type.rank == UNKNOWN_RANK || type->rank == UNKNOWN_RANK)
		return nullptr;
	if (find_extra_unit_axes(&x->type, type, buffer, &axes))
		return emit_squeeze(rewriter->builder, x, axes);
	if (find_extra_unit_axes(type, &x->type, buffer, &axes))
		return emit_unsqueeze(rewriter->builder, x, axes);

	Value *target = try_emit_constant_shape(rewriter, &x->type, type);

	return target ? emit_op(rewriter->builder, ONNX_RESHAPE, VALUES(x, target), NO_ATTRS) : nullptr;
}

/* Whether the shape operand of the Reshape `node` gives the same dims for `x` as for the node's own input. */
static bool can_reuse_target_shape(Rewriter *rewriter, const Node *node, const Value *x)
{
	const Value *target = node->inputs.at[1];
	const Type *input_type = &node->inputs.at[0]->type;
	Ints target_dims = { target->elements, (int)count_elements(&target->type) };

	if (get_int_attr(node, "allowzero", 0))
		return true;
	if (!target->elements && !try_get_ints(target, &target_dims))
		return false;
	for (int axis = 0; axis < target_dims.count; axis++) {
		Dim dim = target_dims.at[axis];
		bool is_shared =
		        axis < input_type->rank && axis < x->type.rank && input_type->dims[axis] == x->type.dims[axis];

		if (!is_shared &&
		    (target->constant ? dim == 0 : dim != -1 && dim_get_min(rewriter->model->symbols, dim) < 1))
			return false;
	}
	return true;
}

/* Reshape(Reshape(x)) -> Reshape(x), for all ops that satisfy is_reshape_like(). */
static Values merge_reshapes(Rewriter *rewriter, const Node *node)
{
	const Node *producer = node->inputs.at[0]->producer;

	if (!is_reshape_like(producer) || !is_reshape_like(node))
		return NO_VALUES;
	Value *source = producer->inputs.at[0],
	      *merged = try_emit_reshape(rewriter, source, &node->outputs.at[0]->type);

	if (!merged && has_opcode(node, ONNX_RESHAPE) && can_reuse_target_shape(rewriter, node, source))
		return wrap_value(emit_node_copy(rewriter, node, VALUES(source, node->inputs.at[1])));
	return wrap_value(merged);
}

/* Reshape(x, computed shape) -> Reshape(x, constant shape), Squeeze(x) or Unsqueeze(x). */
static Values make_reshape_shape_constant(Rewriter *rewriter, const Node *node)
{
	return node->inputs.at[1]->constant
	               ? NO_VALUES
	               : wrap_value(try_emit_reshape(rewriter, node->inputs.at[0], &node->outputs.at[0]->type));
}

/* Replaces nothing. A Reshape with -1 fails if another dim is 0, so the dims that it copies are at least 1. */
static Values assume_nonempty_dims(Rewriter *rewriter, const Node *node)
{
	const Type *type = &node->outputs.at[0]->type;
	Ints target;

	if (rewriter->builder->graph->parent || !try_get_ints(node->inputs.at[1], &target) || ints_find(target, -1) < 0)
		return NO_VALUES;
	for (int axis = 0; axis < type->rank && axis < target.count; axis++)
		if (target.at[axis] == 0 && !get_int_attr(node, "allowzero", 0))
			dim_assume_min(rewriter->model->symbols, type->dims[axis], 1);
	return NO_VALUES;
}

/* Gather(x, 0) -> a reshape of x, if the axis has size 1. */
static Values convert_gather_to_reshape(Rewriter *rewriter, const Node *node)
{
	Value *x = node->inputs.at[0];
	int64_t index;

	if (x->type.rank == UNKNOWN_RANK || !try_get_int(node->inputs.at[1], &index) || (index != 0 && index != -1) ||
	    get_dim(x, get_int_attr(node, "axis", 0)) != 1)
		return NO_VALUES;
	return wrap_value(try_emit_reshape(rewriter, x, &node->outputs.at[0]->type));
}

/* Gemm(x, Transpose(w)) -> Gemm(x, w) with `transB` inverted, so that a weight stays a reference. */
static Values fuse_transpose_into_gemm(Rewriter *rewriter, const Node *node)
{
	const Value *matrix = node->inputs.at[1], *lazy_value = matrix->weight ? matrix->weight->lazy_value : nullptr;
	const Node *transpose =
	        lazy_value && get_use_count(rewriter, matrix) <= 1 ? lazy_value->producer : matrix->producer;

	if (!has_opcode(transpose, ONNX_TRANSPOSE) || !is_same_type(&transpose->outputs.at[0]->type, &matrix->type) ||
	    !ints_equal(get_transpose_perm(transpose), INTS(1, 0)))
		return NO_VALUES;
	Node *fused = copy_node(node);

	set_attr(fused, INT_ATTR("transB", !get_int_attr(node, "transB", 0)));
	return wrap_value(emit_copy_with_input(rewriter, fused, 1, transpose->inputs.at[0]));
}

const RewritePattern layout_rewrites[] = {
	{ OPCODES(ONNX_TRANSPOSE), PATTERN(merge_transposes) },
	{ OPCODES(ONNX_TRANSPOSE), TRAIT_RESHAPE, PATTERN(merge_reshapes) },
	{ OPCODES(ONNX_RESHAPE), PATTERN(assume_nonempty_dims) },
	{ OPCODES(ONNX_RESHAPE), PATTERN(make_reshape_shape_constant) },
	{ OPCODES(ONNX_GATHER), PATTERN(convert_gather_to_reshape) },
	{ OPCODES(ONNX_GEMM), PATTERN(fuse_transpose_into_gemm) },
	{},
};
