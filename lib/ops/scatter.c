/* Ops that write elements by index or by mask. */
#include "decompose/scatter.h"
#include "lower/op.h"

static Value *lower_masked_fill(Builder *builder, Op *op)
{
	return emit_where(builder, get_operand(op, "mask"), get_operand(op, "value"), get_operand(op, "x"));
}

/* Stacks one index per axis into ScatterND indices. A bool mask of rank n provides n indices. */
static Value *emit_nd_indices(Builder *builder, Values indices)
{
	Value **columns = nullptr;

	if (indices.count == 1 && get_dtype(indices.at[0]) == DTYPE_BOOL)
		return emit_nonzero(builder, indices.at[0]);
	for (int i = 0; i < indices.count; i++) {
		Value *index = indices.at[i];

		if (get_dtype(index) != DTYPE_BOOL)
			arrput(columns, emit_cast(builder, index, DTYPE_INT64));
		for (int axis = 0; get_dtype(index) == DTYPE_BOOL && axis < get_rank(index); axis++)
			arrput(columns, emit_select(builder, emit_nonzero(builder, index), 1, axis));
	}
	return emit_stack(builder, emit_broadcast_tensors(builder, (Values){ columns, (int)arrlen(columns) }), -1);
}

/* Whether every element that `mask` selects gets the same `value`. */
static bool is_uniform_over_mask(const Value *x, const Value *mask, const Value *value)
{
	int masked_rank = (int)max_int(get_rank(value) - (get_rank(x) - get_rank(mask)), 0);

	return get_rank(mask) <= get_rank(x) && ints_all(ints_slice(get_dims(&value->type), 0, masked_rank), 1);
}

static Value *lower_index_put(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *value = get_operand(op, "value");
	Values indices = get_operand_list(op, "indices");
	bool accumulate = get_bool_arg(op, "accumulate");

	if (indices.count == 1 && get_dtype(indices.at[0]) == DTYPE_BOOL &&
	    is_uniform_over_mask(x, indices.at[0], value)) {
		Value *mask = emit_unsqueeze(builder, indices.at[0], ints_range(get_rank(indices.at[0]), get_rank(x)));

		value = emit_reshape_to_rank(builder, value,
		                             (int)min_int(get_rank(value), get_rank(x) - get_rank(indices.at[0])));
		return assume_dims(builder,
		                   emit_where(builder, mask, accumulate ? emit_add(builder, x, value) : value, x),
		                   get_dims(&x->type));
	}

	Value *nd_indices = emit_nd_indices(builder, indices);
	Value *shape = emit_gathered_shape(builder, x, nd_indices);

	value = emit_expand(builder, emit_reshape_to_rank(builder, value, get_length(shape)), shape);
	return emit_scatter_nd(builder, x, nd_indices, value, accumulate ? SCATTER_ADD : SCATTER_ASSIGN);
}

/* `updates` can be larger than `index`. Paddle uses only the leading part of each axis. */
static Value *emit_cropped_updates(Builder *builder, Value *updates, Value *index)
{
	if (ints_equal(get_dims(&updates->type), get_dims(&index->type)))
		return updates;
	return emit_slice(builder, updates, get_all_axes(index), emit_ints(builder, ints_repeat(0, get_rank(index))),
	                  emit_shape(builder, index), nullptr);
}

static Value *lower_put_along_axis(Builder *builder, Op *op)
{
	constexpr int MEAN = 6;
	static const ScatterMode modes[] = { SCATTER_ASSIGN, SCATTER_ADD, SCATTER_MUL, SCATTER_MUL,
		                             SCATTER_MAX,    SCATTER_MIN, SCATTER_ADD };
	Value *x = get_operand(op, "x"), *index = get_operand(op, "index");
	Value *updates = emit_cropped_updates(builder, get_operand(op, "values"), index);
	int64_t axis = get_int_arg(op, "axis");
	int reduction = get_enum_arg(op, "reduce", "assign add mul multiply amax amin mean");
	bool include_self = get_bool_arg(op, "include_self");

	x = (include_self ? emit_scatter_elements : emit_scatter_excluding_self)(builder, x, index, updates, axis,
	                                                                         modes[reduction]);
	if (reduction != MEAN)
		return x;

	Value *term_counts = emit_fill_like(builder, x, include_self);

	term_counts = emit_scatter_elements(builder, term_counts, index, emit_fill_like(builder, updates, 1), axis,
	                                    SCATTER_ADD);
	term_counts = emit_max(builder, term_counts, emit_scalar_like(builder, x, 1));
	return is_float(get_dtype(x)) ? emit_div(builder, x, term_counts) : emit_floor_divide(builder, x, term_counts);
}

/* Without `overwrite`, an indexed row becomes the sum of its updates, without its original value. */
static Value *lower_scatter(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *index = emit_reshape_to_vector(builder, get_operand(op, "index"));
	Value *updates = emit_reshape_to_rank(builder, get_operand(op, "updates"), get_rank(x));

	if (get_dim(updates, 0) != get_dim(index, 0))
		updates = emit_slice(builder, updates, INTS(0), emit_ints(builder, INTS(0)), emit_shape(builder, index),
		                     nullptr);
	if (get_bool_arg(op, "overwrite") || get_dim(index, 0) == 1)
		return emit_scatter_nd(builder, x, emit_unsqueeze(builder, index, INTS(1)), updates, SCATTER_ASSIGN);
	return emit_scatter_excluding_self(builder, x, emit_expand_indices(builder, index, 0, updates), updates, 0,
	                                   SCATTER_ADD);
}

static Value *lower_scatter_nd_add(Builder *builder, Op *op)
{
	return emit_scatter_nd(builder, get_operand(op, "x"), get_operand(op, "index"), get_operand(op, "updates"),
	                       SCATTER_ADD);
}

static Value *lower_index_add(Builder *builder, Op *op)
{
	return emit_scatter_along(builder, get_operand(op, "x"), get_operand(op, "index"), get_operand(op, "value"),
	                          get_int_arg(op, "axis"), SCATTER_ADD);
}

const PaddleOpDef scatter_ops[] = {
	{ "index_add", "x index value", .lower = lower_index_add },
	{ "index_put", "x indices value", .lower = lower_index_put },
	{ "masked_fill", "x mask value", .lower = lower_masked_fill },
	{ "put_along_axis", "x index values", .lower = lower_put_along_axis },
	{ "scatter", "x index updates", .lower = lower_scatter },
	{ "scatter_nd_add", "x index updates", .lower = lower_scatter_nd_add },
	{},
};
