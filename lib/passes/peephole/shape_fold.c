/* Simplifies shape arithmetic: a value that is proved to equal dims of a tensor is read from its shape. */
#include "passes/peephole/rewrites.h"

constexpr int SLICED_SHAPE_OPSET = 15;

static bool is_symbolic_shape(const Value *value)
{
	return value->elements && get_dtype(value) == DTYPE_INT64 && value->type.rank <= 1 &&
	       count_elements(&value->type) <= MAX_RANK;
}

/* Finds an axis of `tensor` for each of `dims`, and prefers consecutive axes. */
static bool find_axes(const Value *tensor, Ints dims, int64_t *axes)
{
	Ints tensor_dims = tensor && !tensor->type.is_sequence ? get_dims(&tensor->type) : NO_INTS;

	for (int start = 0; start + dims.count <= tensor_dims.count; start++) {
		if (!ints_equal((Ints){ tensor_dims.at + start, dims.count }, dims))
			continue;
		for (int i = 0; i < dims.count; i++)
			axes[i] = start + i;
		return true;
	}
	for (int i = 0; i < dims.count; i++)
		if ((axes[i] = ints_find(tensor_dims, dims.at[i])) < 0)
			return false;
	return true;
}

static Value *find_dim_source(Rewriter *rewriter, Ints dims, int64_t *axes)
{
	for (int i = 0; i < dims.count; i++) {
		Value *source = is_symbol(dims.at[i]) ? find_tensor_with_dim(rewriter, dims.at[i]) : nullptr;

		if (source && find_axes(source, dims, axes))
			return source;
	}
	return nullptr;
}

static bool can_use_single_shape_node(Rewriter *rewriter, const Value *source, Ints axes, int rank)
{
	return rank == 1 && ints_equal(axes, ints_range(axes.at[0], axes.at[0] + axes.count)) &&
	       (axes.count == source->type.rank || has_opset(rewriter->builder, SLICED_SHAPE_OPSET));
}

static Value *emit_source_dims(Rewriter *rewriter, Value *source, Ints axes, int rank)
{
	if (!can_use_single_shape_node(rewriter, source, axes, rank)) {
		Value *indices = rank ? emit_ints(rewriter->builder, axes)
		                      : emit_int_scalar(rewriter->builder, DTYPE_INT64, axes.at[0]);

		return emit_op(rewriter->builder, ONNX_GATHER,
		               VALUES(emit_op(rewriter->builder, ONNX_SHAPE, VALUES(source), NO_ATTRS), indices),
		               NO_ATTRS);
	}
	Attrs range = ATTRS(INT_ATTR("start", axes.at[0]), INT_ATTR("end", axes.at[0] + axes.count));

	return emit_op(rewriter->builder, ONNX_SHAPE, VALUES(source),
	               axes.count == source->type.rank ? NO_ATTRS : range);
}

/* The x of Shape(x) or Gather(Shape(x)), or nullptr. */
static Value *get_shape_operand(const Node *node)
{
	const Node *shape = has_opcode(node, ONNX_GATHER) ? node->inputs.at[0]->producer : node;

	return has_opcode(shape, ONNX_SHAPE) ? shape->inputs.at[0] : nullptr;
}

/* Any node whose symbolic value is dims of a tensor x -> Shape(x) or Gather(Shape(x)). */
static Values fold_to_shape(Rewriter *rewriter, const Node *node)
{
	const Value *output = node->outputs.at[0];

	if (node->outputs.count != 1 || !is_symbolic_shape(output))
		return NO_VALUES;
	Ints dims = { output->elements, (int)count_elements(&output->type) };
	Value *shape_operand = get_shape_operand(node);
	int64_t axes[MAX_RANK];

	if (has_opcode(node, ONNX_SHAPE))
		record_dim_source(rewriter, shape_operand);

	Value *source = find_dim_source(rewriter, dims, axes);

	if (!source && shape_operand && find_axes(shape_operand, dims, axes))
		source = shape_operand;
	if (!source || !dims.count)
		return NO_VALUES;
	bool is_single_node =
	        can_use_single_shape_node(rewriter, source, (Ints){ axes, dims.count }, output->type.rank);

	if (has_opcode(node, ONNX_SHAPE) && (source == shape_operand || !is_single_node))
		return NO_VALUES;
	/* Replacing a Gather of an existing Shape with a Gather of another Shape saves no node. */
	if (!is_single_node && shape_operand &&
	    (source == shape_operand || get_use_count(rewriter, node->inputs.at[0]) > 1))
		return NO_VALUES;
	return wrap_value(emit_source_dims(rewriter, source, (Ints){ axes, dims.count }, output->type.rank));
}

/* Emits the longest prefix of `dims` that is static or belongs to one tensor, and stores its length in `count`. */
static Value *emit_dims_prefix(Rewriter *rewriter, Ints dims, int *count)
{
	int64_t axes[MAX_RANK];

	for (*count = 0; *count < dims.count && !is_symbol(dims.at[*count]);)
		++*count;
	if (*count)
		return emit_ints(rewriter->builder, (Ints){ dims.at, *count });
	while (*count < dims.count && is_symbol(dims.at[*count]) &&
	       find_dim_source(rewriter, (Ints){ dims.at, *count + 1 }, axes))
		++*count;
	Ints prefix = { dims.at, *count };

	return *count ? emit_source_dims(rewriter, find_dim_source(rewriter, prefix, axes), (Ints){ axes, *count }, 1)
	              : nullptr;
}

/*
 * Cast, Gather or Slice of a Concat of dims -> a Concat of constants and Shapes. Paddle builds shapes in int32, and
 * ONNX requires int64.
 */
static Values rebuild_shape_vector(Rewriter *rewriter, const Node *node)
{
	const Value *output = node->outputs.at[0];

	if (!is_symbolic_shape(output) || !output->type.rank ||
	    !get_sole_producer(rewriter, node->inputs.at[0], ONNX_CONCAT))
		return NO_VALUES;
	Ints rest = { output->elements, (int)count_elements(&output->type) };
	Value *parts[MAX_RANK];
	int part_count = 0;

	for (int count; rest.count; rest = (Ints){ rest.at + count, rest.count - count })
		if (!(parts[part_count++] = emit_dims_prefix(rewriter, rest, &count)))
			return NO_VALUES;
	return part_count ? wrap_value(emit_concat(rewriter->builder, (Values){ parts, part_count }, 0)) : NO_VALUES;
}

/*
 * Unsqueeze(dim + c) -> Unsqueeze(dim) + c, and likewise for -, * and /. A dim takes one node as a vector, but two as a
 * scalar.
 */
static Values hoist_unsqueeze(Rewriter *rewriter, const Node *node)
{
	const Value *x = node->inputs.at[0];
	const Node *producer = get_any_sole_producer(rewriter, x);

	if (!producer || !x->elements || x->type.rank != 0 || node->outputs.at[0]->type.rank != 1 ||
	    !has_any_opcode(producer, ONNX_ADD, ONNX_SUB, ONNX_MUL, ONNX_DIV) || !producer->inputs.at[1]->constant)
		return NO_VALUES;
	Value *vector = emit_unsqueeze(rewriter->builder, producer->inputs.at[0], INTS(0));

	return wrap_value(emit_copy_with_input(rewriter, producer, 0, vector));
}

const RewritePattern shape_fold_rewrites[] = {
	{ PATTERN(fold_to_shape) },
	{ OPCODES(ONNX_CAST, ONNX_GATHER, ONNX_SLICE), PATTERN(rebuild_shape_vector) },
	{ OPCODES(ONNX_UNSQUEEZE), PATTERN(hoist_unsqueeze) },
	{},
};
