/* Shape rules for elementwise ops, reductions and linear algebra. */
#include "onnx/infer/rules.h"

void infer_identity(Call *call)
{
	call->out[0] = *get_input_type(call, 0);
}

static void keep_shape(Call *call, DType dtype)
{
	infer_identity(call);
	call->out[0].dtype = dtype;
}

void infer_predicate(Call *call)
{
	keep_shape(call, DTYPE_BOOL);
}

static void broadcast_inputs(Call *call, DType dtype)
{
	keep_shape(call, dtype);
	for (int i = 1; i < call->node->inputs.count; i++)
		broadcast_into(call, call->out, get_input_type(call, i));
}

void infer_broadcast(Call *call)
{
	broadcast_inputs(call, get_common_dtype(call, 0, call->node->inputs.count));
}

void infer_comparison(Call *call)
{
	infer_broadcast(call);
	call->out->dtype = DTYPE_BOOL;
}

void infer_power(Call *call)
{
	broadcast_inputs(call, get_input_type(call, 0)->dtype);
}

void infer_where(Call *call)
{
	if (get_input_type(call, 0)->dtype && get_input_type(call, 0)->dtype != DTYPE_BOOL)
		reject_node(call, "the condition must be bool");
	broadcast_inputs(call, get_common_dtype(call, 1, 3));
}

void infer_clip(Call *call)
{
	keep_shape(call, get_common_dtype(call, 0, 3));
	for (int i = 1; i < call->node->inputs.count; i++)
		if (get_input(call->node, i) && is_static(get_input_type(call, i)) &&
		    count_elements(get_input_type(call, i)) != 1)
			reject_node(call, "min and max must each have one element");
}

void infer_cast(Call *call)
{
	get_positive_attr(call, "to", 0);
	keep_shape(call, get_dtype_attr(call, "to", NO_DTYPE));
}

void infer_cast_like(Call *call)
{
	keep_shape(call, get_input_type(call, 1)->dtype);
}

void infer_along_axis(Call *call)
{
	infer_identity(call);
	if (call->out->rank != UNKNOWN_RANK)
		check_axis(call, get_int_attr(call->node, "axis", -1), call->out->rank);
}

void infer_cumulative(Call *call)
{
	Dim axis = require_list_length(call, 1, nullptr, 1).at[0];

	infer_identity(call);
	if (call->out->rank != UNKNOWN_RANK && (!is_symbol(axis) || get_input(call->node, 1)->constant))
		check_axis(call, axis, call->out->rank);
}

void infer_dropout(Call *call)
{
	infer_identity(call);
	call->out[1] = call->out[0];
	call->out[1].dtype = DTYPE_BOOL;
}

static void reduce_axes(Call *call, unsigned axes)
{
	const Type *x = get_input_type(call, 0);
	bool keeps_axes = get_int_attr(call->node, "keepdims", 1);

	call->out->rank = 0;
	for (int axis = 0; axis < x->rank; axis++)
		if (!(axes >> axis & 1))
			append_dim(call->out, x->dims[axis]);
		else if (keeps_axes)
			append_dim(call->out, 1);
}

bool try_get_reduced_axes(const Call *call, unsigned *axes)
{
	Ints requested = get_list_operand(call, 1, "axes");
	int rank = get_input_type(call, 0)->rank;

	if (has_symbols(requested) || rank == UNKNOWN_RANK)
		return false;
	*axes = requested.count || get_int_attr(call->node, "noop_with_empty_axes", 0) ? 0 : (1U << rank) - 1;
	for (int i = 0; i < requested.count; i++)
		*axes |= 1U << check_axis(call, requested.at[i], rank);
	return true;
}

void infer_reduce(Call *call)
{
	unsigned axes;

	if (try_get_reduced_axes(call, &axes))
		reduce_axes(call, axes);
	else if (get_int_attr(call->node, "keepdims", 1))
		*call->out = make_unknown_shape(call, call->out->dtype, get_input_type(call, 0)->rank);
	else if (!get_list_operand(call, 1, "axes").count && !get_int_attr(call->node, "noop_with_empty_axes", 0))
		call->out->rank = 0;
}

void infer_arg_reduce(Call *call)
{
	int rank = get_input_type(call, 0)->rank;

	call->out->dtype = DTYPE_INT64;
	if (rank != UNKNOWN_RANK)
		reduce_axes(call, 1U << check_axis(call, get_int_attr(call->node, "axis", 0), rank));
}

static void infer_product_shape(Call *call, DType dtype)
{
	const Type *a = get_input_type(call, 0), *b = get_input_type(call, 1);

	call->out->dtype = dtype;
	if (a->rank == 0 || b->rank == 0)
		reject_node(call, "a scalar is not a matrix");
	if (a->rank == UNKNOWN_RANK || b->rank == UNKNOWN_RANK)
		return;
	Type batch = make_type(dtype, (Ints){ b->dims, (int)max_int(b->rank - 2, 0) });

	unify_dims(call, a->dims[a->rank - 1], b->dims[batch.rank]);
	*call->out = make_type(dtype, (Ints){ a->dims, (int)max_int(a->rank - 2, 0) });
	broadcast_into(call, call->out, &batch);
	if (a->rank > 1)
		append_dim(call->out, a->dims[a->rank - 2]);
	if (b->rank > 1)
		append_dim(call->out, b->dims[b->rank - 1]);
}

void infer_matmul(Call *call)
{
	infer_product_shape(call, get_common_dtype(call, 0, 2));
}

void infer_integer_matmul(Call *call)
{
	infer_product_shape(call, DTYPE_INT32);
}

void infer_gemm(Call *call)
{
	Type a = require_input_rank(call, 0, 2), b = require_input_rank(call, 1, 2);
	bool transposes_a = get_int_attr(call->node, "transA", 0), transposes_b = get_int_attr(call->node, "transB", 0);

	unify_dims(call, a.dims[!transposes_a], b.dims[transposes_b]);
	*call->out = make_type(get_common_dtype(call, 0, 3), INTS(a.dims[transposes_a], b.dims[!transposes_b]));
}

void infer_det(Call *call)
{
	int rank = get_common_rank(call, 2);

	if (rank == UNKNOWN_RANK)
		return;
	infer_identity(call);
	unify_dims(call, call->out->dims[rank - 2], call->out->dims[rank - 1]);
	call->out->rank -= 2;
}

/* The last axis has the real and imaginary parts. A one-sided spectrum has length / 2 + 1 frequencies. */
void infer_dft(Call *call)
{
	Symbols *symbols = call->symbols;
	Type *out = call->out;
	bool is_one_sided = get_int_attr(call->node, "onesided", 0),
	     is_inverse = get_int_attr(call->node, "inverse", 0);
	Dim axis = get_input(call->node, 2) ? require_list_length(call, 2, nullptr, 1).at[0]
	                                    : get_int_attr(call->node, "axis", call->opset >= 20 ? -2 : 1);

	infer_identity(call);
	if (out->rank == UNKNOWN_RANK)
		return;
	if (out->rank < 2)
		reject_node(call, "the rank must be at least 2");
	if (is_symbol(axis)) {
		*out = make_unknown_shape(call, out->dtype, out->rank);
	} else {
		Dim *dim = &out->dims[check_axis(call, axis, out->rank)];

		if (get_input(call->node, 1))
			*dim = require_min_dim(call, require_list_length(call, 1, nullptr, 1).at[0], 1);
		else if (is_one_sided && is_inverse)
			*dim = require_min_dim(call, dim_mul(symbols, dim_add(symbols, *dim, -1), 2), 0);
		if (is_one_sided && !is_inverse)
			*dim = dim_add(symbols, dim_div(symbols, *dim, 2), 1);
	}
	out->dims[out->rank - 1] = is_one_sided && is_inverse ? 1 : 2;
}

void infer_quantize(Call *call)
{
	const Value *zero_point = get_input(call->node, 2);

	keep_shape(call, zero_point ? zero_point->type.dtype : get_dtype_attr(call, "output_dtype", DTYPE_UINT8));
}

void infer_dequantize(Call *call)
{
	keep_shape(call, get_dtype_attr(call, "output_dtype", get_input_type(call, 1)->dtype));
}

void infer_dynamic_quantize(Call *call)
{
	keep_shape(call, DTYPE_UINT8);
	call->out[1] = make_type(DTYPE_FLOAT32, NO_INTS);
	call->out[2] = make_type(DTYPE_UINT8, NO_INTS);
}
