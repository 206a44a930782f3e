#include "decompose/scatter.h"

#include "builder/index.h"

#include <math.h>

static Value *emit_combine(Builder *builder, ScatterMode mode, Value *x, Value *y)
{
	if (mode == SCATTER_ADD || mode == SCATTER_MUL)
		return mode == SCATTER_ADD ? emit_add(builder, x, y) : emit_mul(builder, x, y);
	/* A NaN neither replaces nor is replaced. */
	return emit_where(builder, mode == SCATTER_MAX ? emit_less(builder, x, y) : emit_less(builder, y, x), y, x);
}

typedef struct {
	ScatterMode mode;
	Value *updates;
	Value *order, *reversed_order; /* the index of each update, ascending and descending */
	Value *dummy_offset;           /* the offset of an extra element, which receives the inactive updates */
} ScatterLoop;

/* Applies the first pending update of each offset. The trip count is the largest number of updates of one offset. */
static void emit_scatter_iteration(Builder *builder, Iteration *iteration, void *context)
{
	const ScatterLoop *loop = context;
	Value *x = iteration->carried.at[0], *offsets = iteration->carried.at[1];
	Value *order = loop->order,
	      *zeros = emit_fill(builder, emit_shape(builder, x), emit_int_scalar(builder, DTYPE_INT64, 0));
	Value *first = emit_scatter_elements(builder, zeros, emit_flip(builder, offsets, INTS(0)), loop->reversed_order,
	                                     0, SCATTER_ASSIGN);
	Value *is_active = emit_equal(builder, emit_gather(builder, first, offsets, 0), order),
	      *active_offsets = emit_where(builder, is_active, offsets, loop->dummy_offset);
	Value *combined = emit_combine(builder, loop->mode, emit_gather(builder, x, active_offsets, 0), loop->updates);

	iteration->carried.at[0] = emit_scatter_elements(builder, x, active_offsets, combined, 0, SCATTER_ASSIGN);
	iteration->carried.at[1] = emit_where(builder, is_active, loop->dummy_offset, offsets);
	iteration->condition =
	        emit_less(builder, emit_reduce(builder, ONNX_REDUCE_MIN, iteration->carried.at[1], INTS(0), false),
	                  loop->dummy_offset);
}

static Value *emit_scatter_as_loop(Builder *builder, Value *x, Value *indices, Value *updates, int axis,
                                   ScatterMode mode)
{
	Value *offsets = emit_reshape_to_vector(builder, emit_element_offsets(builder, x, indices, axis));
	Value *count = emit_element_count(builder, offsets), *minus_one = emit_int_scalar(builder, DTYPE_INT64, -1);
	ScatterLoop loop = { mode, emit_reshape_to_vector(builder, updates),
		             emit_iota(builder, emit_shape(builder, offsets)),
		             emit_range(builder, emit_add_scalar(builder, count, -1), minus_one, minus_one),
		             emit_element_count(builder, x) };
	Values initial = VALUES(CONCAT_VECTORS(builder, emit_reshape_to_vector(builder, x),
	                                       emit_reshape_to_vector(builder, emit_scalar_like(builder, x, 0))),
	                        offsets);
	Value *flat = emit_loop(builder, count, nullptr, initial, emit_scatter_iteration, &loop).at[0];

	return emit_reshape(builder, emit_slice_axis(builder, flat, 0, 0, -1), emit_shape(builder, x));
}

Value *emit_scatter_elements(Builder *builder, Value *x, Value *indices, Value *updates, int64_t axis, ScatterMode mode)
{
	static const char *const reductions[] = { "none", "add", "mul", "max", "min" };
	int normalized_axis = normalize_axis(axis, get_rank(x));
	DType dtype = get_dtype(x);
	Attr attrs[] = { INT_ATTR("axis", normalized_axis), STRING_ATTR("reduction", reductions[mode]) };

	if (get_rank(indices) != get_rank(x) || get_rank(updates) != get_rank(x))
		raise_error("indices of type %s and updates of type %s do not match the rank of %s",
		            format_type(&indices->type), format_type(&updates->type), format_type(&x->type));
	if (mode != SCATTER_ASSIGN && dtype == DTYPE_BOOL)
		return emit_cast(builder,
		                 emit_scatter_elements(builder, emit_cast(builder, x, DTYPE_INT32), indices,
		                                       emit_cast(builder, updates, DTYPE_INT32), axis, mode),
		                 DTYPE_BOOL);
	if (mode != SCATTER_ASSIGN && get_dim(indices, normalized_axis) == 1) {
		updates = emit_combine(builder, mode, emit_gather_elements(builder, x, indices, axis), updates);
		mode = SCATTER_ASSIGN;
	}
	if (mode != SCATTER_ASSIGN &&
	    (!has_opset(builder, mode >= SCATTER_MAX ? 18 : 16) ||
	     (has_bug(builder, BUG_FLOAT16_SCATTER_REDUCTION) && (dtype == DTYPE_FLOAT16 || dtype == DTYPE_BFLOAT16))))
		return emit_scatter_as_loop(builder, x, indices, updates, normalized_axis, mode);

	/* ONNX does not define the min and max reductions for NaN. */
	bool handles_nan = mode >= SCATTER_MAX && is_float(dtype);

	if (handles_nan)
		updates = emit_where(builder, ONNX(builder, ONNX_IS_NAN, updates),
		                     emit_scalar(builder, dtype, mode == SCATTER_MAX ? -INFINITY : INFINITY), updates);

	Value *result = emit_op(builder, has_opset(builder, 11) ? ONNX_SCATTER_ELEMENTS : ONNX_SCATTER,
	                        VALUES(x, emit_normalized_indices(builder, x, indices, normalized_axis), updates),
	                        (Attrs){ attrs, mode == SCATTER_ASSIGN ? 1 : 2 });

	return handles_nan ? emit_where(builder, ONNX(builder, ONNX_IS_NAN, x), x, result) : result;
}

Value *emit_scatter_excluding_self(Builder *builder, Value *x, Value *indices, Value *updates, int64_t axis,
                                   ScatterMode mode)
{
	/* The initial value of min and max is the first update, which the reversed order writes last. */
	if (mode >= SCATTER_MAX)
		x = emit_scatter_elements(builder, x, emit_flip(builder, indices, INTS(axis)),
		                          emit_flip(builder, updates, INTS(axis)), axis, SCATTER_ASSIGN);
	else if (mode != SCATTER_ASSIGN)
		x = emit_scatter_elements(builder, x, indices, emit_fill_like(builder, updates, mode == SCATTER_MUL),
		                          axis, SCATTER_ASSIGN);
	return emit_scatter_elements(builder, x, indices, updates, axis, mode);
}

Value *emit_expand_indices(Builder *builder, Value *indices, int64_t axis, Value *updates)
{
	Value *expanded = emit_expand(builder, emit_align_to_axis(builder, indices, axis, get_rank(updates)),
	                              emit_shape(builder, updates));

	return assume_dims(builder, expanded, get_dims(&updates->type));
}

Value *emit_scatter_along(Builder *builder, Value *x, Value *indices, Value *updates, int64_t axis, ScatterMode mode)
{
	return emit_scatter_elements(builder, x, emit_expand_indices(builder, indices, axis, updates), updates, axis,
	                             mode);
}

/* Whether the index tuples are proved to be distinct: there is only one, or they come from NonZero. */
static bool has_unique_rows(const Value *indices)
{
	const Node *transpose = indices->producer;

	return ints_all(ints_slice(get_dims(&indices->type), 0, get_rank(indices) - 1), 1) ||
	       (has_opcode(transpose, ONNX_TRANSPOSE) && has_opcode(transpose->inputs.at[0]->producer, ONNX_NON_ZERO));
}

Value *emit_scatter_nd(Builder *builder, Value *x, Value *indices, Value *updates, ScatterMode mode)
{
	int depth = get_index_depth(x, indices);

	/* ScatterND has a data race on a repeated index. In ScatterElements, one thread processes an axis in order. */
	if (has_opset(builder, 11) && mode == SCATTER_ASSIGN && depth && has_unique_rows(indices))
		return ONNX(builder, ONNX_SCATTER_ND, x, emit_cast(builder, indices, DTYPE_INT64), updates);

	Value *rows = emit_flatten_axes(builder, x, 0, depth),
	      *offsets = emit_reshape_to_vector(builder, emit_row_offsets(builder, x, indices));

	rows = emit_scatter_along(builder, rows, offsets, emit_flatten_axes(builder, updates, 0, get_rank(indices) - 1),
	                          0, mode);
	return emit_reshape(builder, rows, emit_shape(builder, x));
}
