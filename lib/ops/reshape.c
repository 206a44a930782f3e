/* Ops that read or change the shape of a tensor, and transpose. */
#include "builder/control.h"
#include "lower/op.h"

/* Whether `x` and `y` have different element counts for all values of their dynamic dims. */
static bool has_different_element_count(const Builder *builder, const Value *x, const Value *y)
{
	if (x->type.rank == UNKNOWN_RANK || y->type.rank == UNKNOWN_RANK)
		return false;

	int64_t static_products[2] = { 1, 1 }, counts[] = { count_elements(&x->type), count_elements(&y->type) };
	const Value *tensors[] = { x, y };

	for (int i = 0; i < 2; i++)
		for (int axis = 0; axis < get_rank(tensors[i]); axis++)
			if (get_dim(tensors[i], axis) >= 0)
				static_products[i] = checked_mul(static_products[i], get_dim(tensors[i], axis));
	if (counts[0] >= 0 && counts[1] >= 0)
		return counts[0] != counts[1];
	for (int i = 0; i < 2; i++) {
		Dim other_count = dim_product(builder->model->symbols, get_dims(&tensors[!i]->type));

		if (counts[i] >= 0 && (counts[i] < dim_get_min(builder->model->symbols, other_count) ||
		                       (static_products[!i] ? counts[i] % static_products[!i] : counts[i])))
			return true;
	}
	return false;
}

/* convert_to_ssa() adds the operand `alias` to propagate a write to a value that may share the memory of `x`. */
static Value *lower_reshape(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	Value *shape = emit_ints_arg(builder, op, "shape");
	Value *alias = get_operand(op, "alias");

	if (alias && (get_dtype(alias) != get_dtype(x) || has_different_element_count(builder, x, alias)))
		return alias;
	return emit_paddle_reshape(builder, x, shape);
}

static Value *lower_flatten(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	int rank = (int)max_int(get_rank(x), 1);
	int first = normalize_axis(get_int_arg(op, "start_axis"), rank);
	int last = normalize_axis(get_int_arg(op, "stop_axis"), rank);

	if (first > last)
		refuse_op("start_axis (%d) is greater than stop_axis (%d)", first, last);
	return get_rank(x) ? emit_flatten_axes(builder, x, first, last + 1) : emit_reshape_to_vector(builder, x);
}

static bool may_be_one(const Builder *builder, Dim dim)
{
	return dim_get_min(builder->model->symbols, dim) <= 1 && dim_get_max(builder->model->symbols, dim) >= 1;
}

/* Records each type that `squeezed` can have. `prefix` has the dims that remain of the axes of `x` before `axis`. */
static void add_squeezed_types(Builder *builder, const Value *squeezed, const Value *x, int axis, Type prefix)
{
	if (axis == get_rank(x)) {
		add_possible_type(builder, squeezed, prefix);
		return;
	}
	if (may_be_one(builder, get_dim(x, axis)))
		add_squeezed_types(builder, squeezed, x, axis + 1, prefix);
	append_dim(&prefix, get_dim(x, axis));
	add_squeezed_types(builder, squeezed, x, axis + 1, prefix);
}

/* Removes every dim of 1. If a dynamic dim may be 1, the rank of the result is dynamic. */
static Value *emit_squeeze_all(Builder *builder, Value *x)
{
	Ints unit_axes = NO_INTS;
	unsigned rank_mask = 1U << get_rank(x);

	for (int axis = 0; axis < get_rank(x); axis++) {
		if (get_dim(x, axis) == 1) {
			unit_axes = ints_concat(unit_axes, INTS(axis));
			rank_mask >>= 1;
		} else if (may_be_one(builder, get_dim(x, axis))) {
			rank_mask |= rank_mask >> 1;
		}
	}
	x = emit_squeeze(builder, x, unit_axes);
	if (rank_mask == get_possible_ranks(builder, x))
		return x;
	if (!join_ranks(rank_mask, rank_mask))
		return ONNX(builder, ONNX_SQUEEZE, x);

	Value *squeezed = emit_narrow_ranks(builder, ONNX(builder, ONNX_SQUEEZE, x), rank_mask);

	add_squeezed_types(builder, squeezed, x, 0, (Type){ .dtype = get_dtype(x) });
	return squeezed;
}

/* Paddle ignores a requested axis whose dim is not 1. */
static Value *lower_squeeze(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	Ints requested_axes = get_ints_arg(op, "axis"), axes = NO_INTS;
	int rank = get_rank(x);

	for (int axis = 0; axis < rank; axis++)
		if ((ints_find(requested_axes, axis) >= 0 || ints_find(requested_axes, axis - rank) >= 0) &&
		    may_be_one(builder, get_dim(x, axis)))
			axes = ints_concat(axes, INTS(axis));
	return requested_axes.count ? emit_dynamic_squeeze(builder, x, axes) : emit_squeeze_all(builder, x);
}

/* Paddle inserts the axes one at a time, so each refers to the shape after the earlier insertions. */
static Value *lower_unsqueeze(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	Ints requested_axes = get_ints_arg(op, "axis");
	int64_t *axes = NEW_ARRAY(int64_t, requested_axes.count);

	if (get_rank(x) + requested_axes.count > MAX_RANK)
		refuse_op("the rank of the result exceeds the limit of %d", MAX_RANK);
	for (int i = 0; i < requested_axes.count; i++) {
		axes[i] = normalize_axis(requested_axes.at[i], get_rank(x) + i + 1);
		for (int earlier = 0; earlier < i; earlier++)
			axes[earlier] += axes[earlier] >= axes[i];
	}
	return emit_unsqueeze(builder, x, (Ints){ axes, requested_axes.count });
}

static Value *lower_transpose(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	Ints permutation = get_ints_arg(op, "perm");

	/* `perm` determines the rank, so the other ranks of a dynamic squeeze are impossible. */
	if (hmgeti(builder->squeezes, x) >= 0 && permutation.count <= MAX_RANK)
		x = emit_narrow_ranks(builder, x, 1U << permutation.count);
	return emit_transpose(builder, x, permutation);
}

static Value *lower_shape(Builder *builder, Op *op)
{
	return emit_cast(builder, emit_shape(builder, get_operand(op, "x")), DTYPE_INT32);
}

static Value *lower_shape64(Builder *builder, Op *op)
{
	return emit_shape(builder, get_operand(op, "x"));
}

static Value *lower_numel(Builder *builder, Op *op)
{
	return emit_element_count(builder, get_operand(op, "x"));
}

static Value *lower_is_empty(Builder *builder, Op *op)
{
	return emit_equal(builder, emit_element_count(builder, get_operand(op, "x")),
	                  emit_int_scalar(builder, DTYPE_INT64, 0));
}

const PaddleOpDef reshape_ops[] = {
	{ "flatten", "x", .lower = lower_flatten },
	{ "is_empty", "x", .lower = lower_is_empty },
	{ "numel", "x", .lower = lower_numel },
	{ "reshape", "x shape? alias?", .lower = lower_reshape },
	{ "shape", "x", .lower = lower_shape },
	{ "shape64", "x", .lower = lower_shape64 },
	{ "squeeze", "x axis?", .lower = lower_squeeze, .note = "The axes must be constant." },
	{ "trans_layout", "x", .lower = lower_transpose },
	{ "transpose", "x", .lower = lower_transpose },
	{ "unsqueeze", "x axis?", .lower = lower_unsqueeze, .note = "The axes must be constant." },
	{},
};
