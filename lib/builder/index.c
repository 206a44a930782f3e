/* Gather ops, and selection by a mask. */
#include "builder/index.h"

Value *emit_wrap_negative_indices(Builder *builder, Value *indices, Value *dim)
{
	if (is_never_negative(builder, indices))
		return indices;
	return emit_replace_negative(builder, indices,
	                             emit_add(builder, indices, emit_cast(builder, dim, get_dtype(indices))));
}

Value *emit_normalized_indices(Builder *builder, Value *x, Value *indices, int axis)
{
	if (get_dtype(indices) != DTYPE_INT32)
		indices = emit_cast(builder, indices, DTYPE_INT64);
	if (x->type.rank == UNKNOWN_RANK || is_never_negative(builder, indices))
		return indices;
	/* ONNX accepts negative indices from opset 11. Constant indices are normalized in every opset. */
	if (has_opset(builder, 11) && !(indices->constant && get_dim(x, axis) >= 0))
		return indices;
	return emit_wrap_negative_indices(builder, indices,
	                                  emit_reshape_to_scalar(builder, emit_dim(builder, x, axis)));
}

Value *emit_gather(Builder *builder, Value *x, Value *indices, int64_t axis)
{
	int normalized_axis = axis >= 0 && x->type.rank == UNKNOWN_RANK ? (int)axis : normalize_axis(axis, get_rank(x));

	return emit_op(builder, ONNX_GATHER, VALUES(x, emit_normalized_indices(builder, x, indices, normalized_axis)),
	               ATTRS(INT_ATTR("axis", normalized_axis)));
}

/* The input at `index`, if `vector` is a Concat of single elements up to there. Otherwise nullptr. */
static Value *find_concat_input(const Value *vector, int64_t index)
{
	const Node *concat = vector->producer;

	if (!has_opcode(concat, ONNX_CONCAT) || vector->type.rank != 1 || index < 0 || index >= concat->inputs.count ||
	    index >= MAX_RANK)
		return nullptr;
	for (int i = 0; i <= index; i++)
		if (count_elements(&concat->inputs.at[i]->type) != 1)
			return nullptr;
	return concat->inputs.at[index];
}

Value *emit_select(Builder *builder, Value *x, int64_t axis, int64_t index)
{
	if (find_concat_input(x, index))
		return emit_reshape_to_scalar(builder, find_concat_input(x, index));
	if (x->type.rank != UNKNOWN_RANK && get_dim(x, axis) == 1 && (index == 0 || index == -1))
		return emit_squeeze(builder, x, INTS(axis));
	return emit_gather(builder, x, emit_int_scalar(builder, DTYPE_INT64, index), axis);
}

Value *emit_gather_vector(Builder *builder, Value *vector, Ints indices)
{
	if (ints_equal(indices, ints_range(0, indices.count)) && get_dim(vector, 0) == indices.count)
		return vector;
	if (!indices.count)
		return emit_floats(builder, get_dtype(vector), (Floats){});
	if (indices.count == 1 && find_concat_input(vector, indices.at[0]))
		return find_concat_input(vector, indices.at[0]);
	return emit_gather(builder, vector, emit_ints(builder, indices), 0);
}

Value *emit_element_offsets(Builder *builder, Value *x, Value *indices, int axis)
{
	int rank = get_rank(x);
	Value *offsets = emit_wrap_negative_indices(builder, emit_cast(builder, indices, DTYPE_INT64),
	                                            emit_reshape_to_scalar(builder, emit_dim(builder, x, axis)));

	offsets = emit_mul(builder, offsets,
	                   emit_reshape_to_scalar(builder, emit_dim_product(builder, x, axis + 1, rank)));
	for (int other_axis = 0; other_axis < rank; other_axis++) {
		if (other_axis == axis || get_dim(indices, other_axis) == 1)
			continue;

		Value *stride = emit_reshape_to_scalar(builder, emit_dim_product(builder, x, other_axis + 1, rank));
		Value *axis_offsets =
		        emit_mul(builder, emit_iota(builder, emit_dim(builder, indices, other_axis)), stride);

		offsets = emit_add(builder, offsets, emit_align_to_axis(builder, axis_offsets, other_axis, rank));
	}
	return offsets;
}

static bool has_smaller_indices(const Value *x, const Value *indices, int axis)
{
	for (int other_axis = 0; other_axis < get_rank(x); other_axis++)
		if (other_axis != axis && get_dim(indices, other_axis) >= 0 &&
		    get_dim(indices, other_axis) < get_dim(x, other_axis))
			return true;
	return false;
}

Value *emit_gather_elements(Builder *builder, Value *x, Value *indices, int64_t axis)
{
	int normalized_axis = normalize_axis(axis, get_rank(x));

	if (get_rank(indices) != get_rank(x))
		raise_error("indices %s and data %s must have the same rank", format_type(&indices->type),
		            format_type(&x->type));
	if (!has_opset(builder, 11) ||
	    (has_bug(builder, BUG_GATHER_ELEMENTS_SMALLER_INDICES) && has_smaller_indices(x, indices, normalized_axis)))
		return emit_gather(builder, emit_reshape_to_vector(builder, x),
		                   emit_element_offsets(builder, x, indices, normalized_axis), 0);
	return emit_op(builder, ONNX_GATHER_ELEMENTS,
	               VALUES(x, emit_normalized_indices(builder, x, indices, normalized_axis)),
	               ATTRS(INT_ATTR("axis", normalized_axis)));
}

int get_index_depth(const Value *x, const Value *indices)
{
	Dim depth = get_dim(indices, -1);

	if (depth < 0)
		raise_error("the last dim of the indices is known only at run time");
	if (depth > get_rank(x))
		raise_error("the last dim of indices %s exceeds the rank of data %s", format_type(&indices->type),
		            format_type(&x->type));
	return (int)depth;
}

Value *emit_row_offsets(Builder *builder, Value *x, Value *indices)
{
	Value *offsets = nullptr;

	indices = emit_cast(builder, indices, DTYPE_INT64);
	for (int axis = 0; axis < get_index_depth(x, indices); axis++) {
		Value *dim = emit_reshape_to_scalar(builder, emit_dim(builder, x, axis));
		Value *index = emit_wrap_negative_indices(builder, emit_select(builder, indices, -1, axis), dim);

		offsets = offsets ? emit_add(builder, emit_mul(builder, offsets, dim), index) : index;
	}
	if (offsets)
		return offsets;
	return emit_fill(builder, emit_dims(builder, indices, ints_range(0, get_rank(indices) - 1)),
	                 emit_int_scalar(builder, DTYPE_INT64, 0));
}

Value *emit_gathered_shape(Builder *builder, Value *x, Value *indices)
{
	return CONCAT_VECTORS(builder, emit_dims(builder, indices, ints_range(0, get_rank(indices) - 1)),
	                      emit_dims(builder, x, ints_range(get_index_depth(x, indices), get_rank(x))));
}

Value *emit_gather_nd(Builder *builder, Value *x, Value *indices)
{
	if (has_opset(builder, 11) && get_index_depth(x, indices) > 1)
		return ONNX(builder, ONNX_GATHER_ND, x, emit_cast(builder, indices, DTYPE_INT64));
	if (get_index_depth(x, indices) == 1)
		return emit_gather(builder, x, emit_squeeze(builder, indices, INTS(-1)), 0);
	return emit_gather(builder, emit_flatten_axes(builder, x, 0, get_index_depth(x, indices)),
	                   emit_row_offsets(builder, x, indices), 0);
}

Value *emit_nonzero(Builder *builder, Value *mask)
{
	return emit_transpose(builder, ONNX(builder, ONNX_NON_ZERO, mask), INTS(1, 0));
}

Value *emit_compress(Builder *builder, Value *x, Value *mask, int64_t axis)
{
	/* More runtimes support NonZero than Compress. */
	return emit_gather(builder, x, emit_squeeze(builder, ONNX(builder, ONNX_NON_ZERO, mask), INTS(0)), axis);
}

Value *emit_diagonal_index_matrix(Builder *builder, Value *row_count, Value *column_count)
{
	return emit_sub(builder, emit_iota(builder, column_count),
	                emit_unsqueeze(builder, emit_iota(builder, row_count), INTS(1)));
}

Value *emit_trilu(Builder *builder, Value *x, int64_t diagonal, bool upper)
{
	Value *limit = emit_int_scalar(builder, DTYPE_INT64, diagonal);

	if (has_opset(builder, 14))
		return emit_op(builder, ONNX_TRILU, VALUES(x, diagonal ? limit : nullptr),
		               ATTRS(INT_ATTR("upper", upper)));

	Value *offsets = emit_diagonal_index_matrix(builder, emit_dim(builder, x, -2), emit_dim(builder, x, -1));

	return emit_where(builder, upper ? emit_less(builder, offsets, limit) : emit_greater(builder, offsets, limit),
	                  emit_scalar_like(builder, x, 0), x);
}
