/* Converts Einsum to MatMul, which is faster and which every runtime supports. */
#include <ctype.h>
#include <stdio.h>

#include "passes/peephole/rewrites.h"

typedef struct {
	char left[MAX_RANK + 1], right[MAX_RANK + 1], result[MAX_RANK + 1];
} Equation;

static bool has_one_label_per_axis(const char *labels, const Value *value)
{
	for (const char *label = labels; *label; label++)
		if (!isalpha((unsigned char)*label) || strchr(label + 1, *label))
			return false;
	return (int)strlen(labels) == value->type.rank && value->type.rank >= 2;
}

static bool parse_equation(const Node *node, Equation *equation)
{
	char trailing;

	static_assert(MAX_RANK == 12, "the widths below");
	return node->inputs.count == 2 &&
	       sscanf(get_string_attr(node, "equation", ""), "%12[^,],%12[^-]->%12s%c", equation->left, equation->right,
	              equation->result, &trailing) == 3 &&
	       has_one_label_per_axis(equation->left, node->inputs.at[0]) &&
	       has_one_label_per_axis(equation->right, node->inputs.at[1]) &&
	       has_one_label_per_axis(equation->result, node->outputs.at[0]);
}

/*
 * Einsum(x, y) -> MatMul(x, Transpose(y)), if x and the result already have MatMul's axis order, and the Transpose is a
 * no-op, merges with another or is folded.
 */
static Values convert_einsum_to_matmul(Rewriter *rewriter, const Node *node)
{
	Equation equation;

	if (!parse_equation(node, &equation) || get_dtype(node->outputs.at[0]) != DTYPE_FLOAT32)
		return NO_VALUES;
	Value *left = node->inputs.at[0], *right = node->inputs.at[1];
	int rank = left->type.rank, right_rank = right->type.rank;
	char column = equation.result[strlen(equation.result) - 1];
	int64_t perm[MAX_RANK];

	if (node->outputs.at[0]->type.rank != rank || right_rank > rank || strchr(equation.left, column) ||
	    strncmp(equation.left, equation.result, (size_t)rank - 1) != 0)
		return NO_VALUES;
	for (int axis = 0; axis < right_rank; axis++) {
		int from_end = right_rank - axis;
		int label = from_end == 1 ? column : equation.left[from_end == 2 ? rank - 1 : rank - from_end];
		const char *match = strchr(equation.right, label);

		if (!match)
			return NO_VALUES;
		perm[axis] = match - equation.right;
	}
	Ints axes = { perm, right_rank };

	if (get_dim(left, -1) != get_dim(right, perm[right_rank - 2]) ||
	    !(ints_equal(axes, ints_range(0, right_rank)) || get_sole_producer(rewriter, right, ONNX_TRANSPOSE) ||
	      (has_constant_data(right) && can_replace_constant(rewriter, right))))
		return NO_VALUES;
	return wrap_value(emit_op(rewriter->builder, ONNX_MATMUL,
	                          VALUES(left, emit_transpose(rewriter->builder, right, axes)), NO_ATTRS));
}

const RewritePattern einsum_rewrites[] = {
	{ OPCODES(ONNX_EINSUM), PATTERN(convert_einsum_to_matmul) },
	{},
};
