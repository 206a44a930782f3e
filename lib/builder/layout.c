/* Ops that insert, remove, permute or broadcast axes. */
#include "builder/axes.h"

Value *emit_flatten_axes(Builder *builder, Value *x, int start, int stop)
{
	if (stop == start + 1)
		return x;
	if (stop == start)
		return emit_unsqueeze(builder, x, INTS(start));
	if (start == 0 && stop == get_rank(x))
		return emit_reshape(builder, x, emit_ints(builder, INTS(-1)));
	if (start == 1 && stop == get_rank(x) && !x->constant)
		return emit_op(builder, ONNX_FLATTEN, VALUES(x), ATTRS(INT_ATTR("axis", 1)));

	return emit_reshape(builder, x,
	                    emit_spliced_shape(builder, x, start, stop, emit_dim_product(builder, x, start, stop)));
}

Value *emit_unflatten_axis(Builder *builder, Value *x, int axis, Value *outer, Value *inner)
{
	Value *before = emit_dims(builder, x, ints_range(0, axis)),
	      *after = emit_dims(builder, x, ints_range(axis + 1, get_rank(x)));

	outer = outer ? emit_reshape_to_vector(builder, outer) : emit_div(builder, emit_dim(builder, x, axis), inner);
	inner = inner ? emit_reshape_to_vector(builder, inner) : emit_div(builder, emit_dim(builder, x, axis), outer);
	return emit_reshape(builder, x, CONCAT_VECTORS(builder, before, outer, inner, after));
}

Value *emit_reshape_to_scalar(Builder *builder, Value *x)
{
	if (x->type.rank != UNKNOWN_RANK && ints_all(get_dims(&x->type), 1))
		return emit_squeeze(builder, x, get_all_axes(x));
	return emit_reshape(builder, x, emit_ints(builder, NO_INTS));
}

Value *emit_reshape_to_vector(Builder *builder, Value *x)
{
	if (x->type.rank == 0)
		return emit_unsqueeze(builder, x, INTS(0));
	return x->type.rank == 1 ? x : emit_reshape(builder, x, emit_ints(builder, INTS(-1)));
}

/* Older runtimes require ascending axes. */
static Ints sort_axes(Ints axes, int rank)
{
	int64_t *sorted = NEW_ARRAY(int64_t, axes.count);

	axes = normalize_axes(axes, rank);
	for (int axis = 0, count = 0; axis < rank; axis++)
		if (ints_find(axes, axis) >= 0)
			sorted[count++] = axis;
	return (Ints){ sorted, axes.count };
}

/* The input of the producer of `x`, if that is `op` on the same `axes`. Otherwise nullptr. */
static Value *find_inverse_input(const Value *x, Opcode op, Ints axes)
{
	if (!has_opcode(x->producer, op))
		return nullptr;

	Ints producer_axes = get_ints_attr(x->producer, "axes");

	try_get_ints(get_input(x->producer, 1), &producer_axes);
	return ints_equal(producer_axes, axes) ? get_input(x->producer, 0) : nullptr;
}

/* Such constants are frequent, and are reshaped without building a node. */
static bool is_single_element_constant(const Value *x)
{
	return x->constant && x->constant->count == 1;
}

static Value *emit_constant_at_rank(Builder *builder, const Value *x, int rank)
{
	Tensor tensor = { make_type(get_dtype(x), ints_repeat(1, rank)), 1, x->constant->data };

	return intern_constant(builder, arena_memdup(&tensor, sizeof tensor));
}

Value *emit_squeeze(Builder *builder, Value *x, Ints axes)
{
	if (!axes.count)
		return x;
	axes = sort_axes(axes, get_rank(x));
	if (is_single_element_constant(x))
		return emit_constant_at_rank(builder, x, get_rank(x) - axes.count);

	Value *original = find_inverse_input(x, ONNX_UNSQUEEZE, axes);

	return original ? original : emit_with_axes(builder, ONNX_SQUEEZE, x, axes, 13, NO_ATTRS);
}

Value *emit_unsqueeze(Builder *builder, Value *x, Ints axes)
{
	if (!axes.count)
		return x;
	axes = sort_axes(axes, (int)min_int((int64_t)get_rank(x) + axes.count, MAX_RANK + 1));
	if (is_single_element_constant(x))
		return emit_constant_at_rank(builder, x, get_rank(x) + axes.count);

	Value *original = find_inverse_input(x, ONNX_SQUEEZE, axes);

	return original ? original : emit_with_axes(builder, ONNX_UNSQUEEZE, x, axes, 13, NO_ATTRS);
}

Value *emit_reshape_to_rank(Builder *builder, Value *x, int rank)
{
	if (get_rank(x) > rank)
		return emit_squeeze(builder, x, ints_range(0, get_rank(x) - rank));
	return emit_unsqueeze(builder, x, ints_range(0, min_int(rank, MAX_RANK + 1) - get_rank(x)));
}

Value *emit_align_to_axis(Builder *builder, Value *vector, int64_t axis, int rank)
{
	return emit_unsqueeze(builder, emit_reshape_to_vector(builder, vector),
	                      ints_range(1, rank - normalize_axis(axis, rank)));
}

Value *emit_transpose(Builder *builder, Value *x, Ints perm)
{
	if (x->type.rank != UNKNOWN_RANK && perm.count != x->type.rank)
		raise_error("the permutation has %d axes, but the operand has type %s", perm.count,
		            format_type(&x->type));
	perm = normalize_axes(perm, perm.count);
	if (ints_equal(perm, ints_range(0, perm.count)))
		return x;
	return emit_op(builder, ONNX_TRANSPOSE, VALUES(x), ATTRS(INTS_ATTR("perm", perm)));
}

Value *emit_move_axis(Builder *builder, Value *x, int64_t from, int64_t to)
{
	int rank = get_rank(x), source = normalize_axis(from, rank), target = normalize_axis(to, rank);
	int64_t perm[MAX_RANK];

	for (int axis = 0, next = 0; axis < rank; axis++) {
		next += next == source;
		perm[axis] = axis == target ? source : next++;
	}
	return emit_transpose(builder, x, (Ints){ perm, rank });
}

Value *emit_matrix_transpose(Builder *builder, Value *x)
{
	return emit_move_axis(builder, x, -1, -2);
}

/* A dim that `x` already has can be replaced with 1, which often makes the shape constant. */
static Value *simplify_expand_shape(Builder *builder, const Value *x, Value *shape)
{
	if (!shape->elements || x->type.rank == UNKNOWN_RANK)
		return shape;

	int rank = get_length(shape);
	int64_t *dims = NEW_ARRAY(int64_t, rank);

	for (int axis = 0; axis < rank; axis++) {
		Dim dim = shape->elements[axis];

		dims[axis] = rank - axis <= get_rank(x) && get_dim(x, axis - rank) == dim ? 1 : dim;
		if (dims[axis] < 0)
			return shape;
	}
	return emit_ints(builder, (Ints){ dims, rank });
}

Value *emit_expand(Builder *builder, Value *x, Value *shape)
{
	Value *expanded = ONNX(builder, ONNX_EXPAND, x, simplify_expand_shape(builder, x, shape));

	return x->type.rank != UNKNOWN_RANK && is_same_type(&expanded->type, &x->type) ? x : expanded;
}

Values emit_broadcast_tensors(Builder *builder, Values tensors)
{
	Values expanded = copy_values(tensors);

	for (int i = 1; i < tensors.count; i++)
		expanded.at[0] = emit_expand(builder, expanded.at[0], emit_shape(builder, tensors.at[i]));
	for (int i = 1; i < tensors.count; i++)
		expanded.at[i] = emit_expand(builder, tensors.at[i], emit_shape(builder, expanded.at[0]));
	return expanded;
}

Value *emit_tile(Builder *builder, Value *x, Value *repeats)
{
	Ints counts;

	if (try_get_ints(repeats, &counts) && counts.count == x->type.rank && ints_all(counts, 1))
		return x;
	return ONNX(builder, ONNX_TILE, x, repeats);
}
