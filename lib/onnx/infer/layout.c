/* Shape rules for the ops that rearrange a tensor. */
#include "onnx/infer/rules.h"

static int clamp_axis(int64_t axis, int rank)
{
	return (int)(axis < 0 ? max_int(axis + rank, 0) : min_int(axis, rank));
}

Ints get_selected_dims(const Call *call)
{
	const Type *x = get_input_type(call, 0);
	int start = clamp_axis(get_int_attr(call->node, "start", 0), x->rank);
	int end = clamp_axis(get_int_attr(call->node, "end", x->rank), x->rank);

	return (Ints){ x->dims + start, (int)max_int(end - start, 0) };
}

void infer_shape(Call *call)
{
	bool has_rank = get_input_type(call, 0)->rank != UNKNOWN_RANK;

	*call->out = make_type(DTYPE_INT64, INTS(has_rank ? get_selected_dims(call).count : make_unknown_dim(call)));
}

void infer_size(Call *call)
{
	*call->out = make_type(DTYPE_INT64, NO_INTS);
}

static Dim multiply_dims(const Call *call, const Type *type, int start, int stop)
{
	return dim_product(call->symbols, (Ints){ type->dims + start, stop - start });
}

/* The output dim for `requested`, an entry of Reshape's shape other than a constant -1. A 0 copies the input dim. */
static Dim infer_reshaped_dim(const Call *call, Dim requested, int axis)
{
	const Type *x = get_input_type(call, 0);
	int64_t min = dim_get_min(call->symbols, requested);

	if (dim_get_max(call->symbols, requested) < -1)
		reject_node(call, "the shape has a negative dim");
	if (min < 0)
		return make_unknown_dim(call);
	if (min > 0 || get_int_attr(call->node, "allowzero", 0))
		return requested;
	if (x->rank == UNKNOWN_RANK)
		return make_unknown_dim(call);
	if (axis >= x->rank && requested == 0)
		reject_node(call, "the shape copies axis %d, which the input lacks", axis);
	if (axis >= x->rank)
		return require_min_dim(call, requested, 1);
	if (requested == 0)
		return x->dims[axis];
	if (dim_zero_implies(call->symbols, requested, x->dims[axis]))
		return requested;
	return dim_apply_opaque(call->symbols, "Reshape", INTS(requested, x->dims[axis]),
	                        dim_get_min(call->symbols, x->dims[axis]) > 0);
}

/*
 * The dim of `inferred_axis` that preserves the element count. Equal symbols cancel first, which works even if their
 * product exceeds the limits of a Polynomial.
 */
static Dim infer_remaining_dim(const Call *call, int inferred_axis)
{
	Type x = *get_input_type(call, 0);
	Dim others = 1;

	for (int axis = 0; axis < call->out->rank; axis++) {
		Dim dim = axis == inferred_axis ? 1 : call->out->dims[axis];
		int input_axis = dim < 0 ? ints_find(get_dims(&x), dim) : -1;

		if (input_axis >= 0)
			x.dims[input_axis] = 1;
		else
			others = dim_mul(call->symbols, others, dim);
	}
	if (others == 0)
		return make_unknown_dim(call);
	return divide_exactly(call, multiply_dims(call, &x, 0, x.rank), others);
}

/* The only dynamic axis of `type`, or -1 if there is none, there are several, or a dim is 0. */
static int find_only_dynamic_axis(const Type *type)
{
	int dynamic_axis = -1;

	for (int axis = 0; axis < type->rank; axis++) {
		if (type->dims[axis] == 0 || (type->dims[axis] < 0 && dynamic_axis >= 0))
			return -1;
		if (type->dims[axis] < 0)
			dynamic_axis = axis;
	}
	return dynamic_axis;
}

void infer_reshape(Call *call)
{
	const Type *x = get_input_type(call, 0);
	Ints target = get_list_operand(call, 1, nullptr);
	Type *out = call->out;
	int inferred_axis = ints_find(target, -1);

	if (target.count == UNKNOWN_COUNT)
		return;
	out->rank = 0;
	for (int axis = 0; axis < target.count; axis++) {
		if (target.at[axis] == -1 && axis != inferred_axis)
			reject_node(call, "the shape has more than one -1");
		append_dim(out, axis == inferred_axis ? 1 : infer_reshaped_dim(call, target.at[axis], axis));
	}
	if (inferred_axis < 0) {
		int axis = find_only_dynamic_axis(out);

		if (axis >= 0 && x->rank != UNKNOWN_RANK && (out->dims[axis] != target.at[axis] || is_static(x)))
			inferred_axis = target.at[axis] == 0 ? -1 : axis;
	}
	if (inferred_axis >= 0)
		out->dims[inferred_axis] =
		        x->rank == UNKNOWN_RANK ? make_unknown_dim(call) : infer_remaining_dim(call, inferred_axis);
	if (is_static(x) && is_static(out) && count_elements(x) != count_elements(out))
		reject_node(call, "the result, %s, has a different element count", format_type(out));
}

void infer_flatten(Call *call)
{
	const Type *x = get_input_type(call, 0);
	int64_t requested = get_int_attr(call->node, "axis", 1);

	if (x->rank == UNKNOWN_RANK) {
		*call->out = make_unknown_shape(call, x->dtype, 2);
		return;
	}
	int axis = requested == x->rank ? x->rank : check_axis(call, requested, x->rank);

	*call->out = make_type(x->dtype, INTS(multiply_dims(call, x, 0, axis), multiply_dims(call, x, axis, x->rank)));
}

void infer_squeeze(Call *call)
{
	const Type *x = get_input_type(call, 0);
	Ints axes = get_list_operand(call, 1, "axes");

	if (x->rank == UNKNOWN_RANK || axes.count == UNKNOWN_COUNT)
		return;
	if (has_symbols(axes)) {
		*call->out = make_unknown_shape(call, x->dtype, x->rank - axes.count);
		return;
	}
	unsigned mask = make_axis_mask(call, axes, x->rank);
	Type squeezed = { .dtype = x->dtype };

	for (int axis = 0; axis < x->rank; axis++) {
		Dim dim = x->dims[axis];

		if (!mask && dim < 0 && dim_get_min(call->symbols, dim) <= 1)
			return;
		if (mask >> axis & 1)
			unify_dims(call, dim, 1);
		else if (mask || dim != 1)
			append_dim(&squeezed, dim);
	}
	*call->out = squeezed;
}

void infer_unsqueeze(Call *call)
{
	const Type *x = get_input_type(call, 0);
	Ints axes = get_list_operand(call, 1, "axes");

	if (!has_input_or_attr(call, 1, "axes"))
		reject_node(call, "the axes are missing");
	if (x->rank == UNKNOWN_RANK || axes.count == UNKNOWN_COUNT)
		return;
	int rank = x->rank + axes.count;

	if (rank > MAX_RANK)
		reject_node(call, "the result has more than %d dimensions", MAX_RANK);
	if (has_symbols(axes)) {
		*call->out = make_unknown_shape(call, x->dtype, rank);
		return;
	}
	unsigned mask = make_axis_mask(call, axes, rank);

	call->out->rank = 0;
	for (int axis = 0, from = 0; axis < rank; axis++)
		append_dim(call->out, mask >> axis & 1 ? 1 : x->dims[from++]);
}

int get_transpose_source_axis(const Call *call, int axis)
{
	Ints permutation = get_ints_attr(call->node, "perm");

	return permutation.count ? (int)permutation.at[axis] : get_input_type(call, 0)->rank - 1 - axis;
}

void infer_transpose(Call *call)
{
	Ints permutation = get_ints_attr(call->node, "perm");
	Type x = permutation.count ? require_input_rank(call, 0, permutation.count) : *get_input_type(call, 0);

	for (int axis = 0; axis < permutation.count; axis++)
		if (ints_find(permutation, axis) < 0)
			reject_node(call, "attribute perm omits axis %d", axis);
	*call->out = x;
	for (int axis = 0; axis < x.rank; axis++)
		call->out->dims[axis] = x.dims[get_transpose_source_axis(call, axis)];
}

/* ONNX Runtime accepts any dims for an empty input, so the symbols of a provably non-empty input are preferred. */
static int find_non_empty_input(const Call *call, int axis, int rank)
{
	for (int i = 0; i < call->node->inputs.count; i++)
		if (get_input_type(call, i)->rank == rank &&
		    dim_get_min(call->symbols, get_input_type(call, i)->dims[axis]) > 0)
			return i;
	return 0;
}

void infer_concat(Call *call)
{
	int count = call->node->inputs.count, rank = UNKNOWN_RANK;
	DType dtype = call->out->dtype = get_common_dtype(call, 0, count);

	if (!find_attr(call->node, "axis", ATTR_INT))
		reject_node(call, "attribute axis is missing");
	for (int i = 0; i < count && rank == UNKNOWN_RANK; i++)
		rank = get_input_type(call, i)->rank;
	if (rank == UNKNOWN_RANK)
		return;
	int concat_axis = check_axis(call, get_int_attr(call->node, "axis", 0), rank);
	Type result = require_input_rank(call, find_non_empty_input(call, concat_axis, rank), rank);

	result.dims[concat_axis] = 0;
	for (int i = 0; i < count; i++) {
		Type part = require_input_rank(call, i, rank);

		for (int axis = 0; axis < rank; axis++)
			result.dims[axis] = axis == concat_axis
			                            ? dim_add(call->symbols, result.dims[axis], part.dims[axis])
			                            : unify_dims(call, result.dims[axis], part.dims[axis]);
	}
	*call->out = make_type(dtype, get_dims(&result));
}

/* With num_outputs, the last output may be smaller. Without that attribute, all outputs must be equal. */
static void infer_even_split(Call *call, int axis)
{
	Symbols *symbols = call->symbols;
	int count = call->node->outputs.count;
	Dim total = call->out->dims[axis];
	bool may_differ = find_attr(call->node, "num_outputs", ATTR_INT);
	Dim part = may_differ ? divide_rounding_up(call, total, count) : divide_exactly(call, total, count);

	if (get_int_attr(call->node, "num_outputs", count) != count)
		reject_node(call, "attribute num_outputs must be %d, the number of outputs", count);
	for (int i = 0; i < count; i++)
		call->out[i].dims[axis] = part;
	if (may_differ)
		call->out[count - 1].dims[axis] =
		        require_min_dim(call, dim_sub(symbols, total, dim_mul(symbols, part, count - 1)), 0);
}

void infer_split(Call *call)
{
	const Type *x = get_input_type(call, 0);
	int count = call->node->outputs.count;
	Dim total = 0;

	if (x->rank == UNKNOWN_RANK)
		return;
	int axis = check_axis(call, get_int_attr(call->node, "axis", 0), x->rank);

	for (int i = 0; i < count; i++)
		call->out[i] = *x;
	if (!get_list_operand(call, 1, "split").count) {
		infer_even_split(call, axis);
		return;
	}
	Ints sizes = require_list_length(call, 1, "split", count);

	for (int i = 0; i < count; i++) {
		call->out[i].dims[axis] = require_min_dim(call, sizes.at[i], 0);
		total = dim_add(call->symbols, total, call->out[i].dims[axis]);
	}
	if (total < 0 && !has_symbols(sizes))
		reject_node(call, "the sizes overflow 64 bits");
	unify_dims(call, total, x->dims[axis]);
}

void infer_expand(Call *call)
{
	Ints shape = get_list_operand(call, 1, nullptr);
	Type requested = { .rank = shape.count == UNKNOWN_COUNT ? UNKNOWN_RANK : 0 };

	for (int axis = 0; axis < shape.count; axis++)
		append_dim(&requested, require_min_dim(call, shape.at[axis], 0));
	infer_identity(call);
	broadcast_into(call, call->out, &requested);
}

void infer_tile(Call *call)
{
	int rank = get_input_type(call, 0)->rank;

	if (rank == UNKNOWN_RANK && (rank = get_list_operand(call, 1, nullptr).count) == UNKNOWN_COUNT)
		return;
	Ints repeats = require_list_length(call, 1, nullptr, rank);

	*call->out = require_input_rank(call, 0, rank);
	for (int axis = 0; axis < rank; axis++)
		call->out->dims[axis] =
		        dim_mul(call->symbols, call->out->dims[axis], require_min_dim(call, repeats.at[axis], 0));
}

bool read_pads(const Call *call, Dim *before, Dim *after)
{
	int rank = get_input_type(call, 0)->rank;
	int64_t buffer[MAX_RANK];
	Ints axes;

	if (!try_get_axes(call, 3, rank, buffer, &axes))
		return false;
	Ints pads = require_list_length(call, 1, "pads", 2 * axes.count);

	for (int axis = 0; axis < rank; axis++) {
		int i = ints_find(axes, axis);

		before[axis] = i < 0 ? 0 : pads.at[i];
		after[axis] = i < 0 ? 0 : pads.at[axes.count + i];
	}
	return true;
}

void infer_pad(Call *call)
{
	Symbols *symbols = call->symbols;
	Dim before[MAX_RANK], after[MAX_RANK];
	Type *out = call->out;

	infer_identity(call);
	if (get_input(call->node, 2) && out->dtype && get_input_type(call, 2)->dtype &&
	    get_input_type(call, 2)->dtype != out->dtype)
		reject_node(call, "input 2 must be %s", get_dtype_name(out->dtype));
	if (out->rank == UNKNOWN_RANK)
		return;
	if (!read_pads(call, before, after)) {
		*out = make_unknown_shape(call, out->dtype, out->rank);
		return;
	}
	for (int axis = 0; axis < out->rank; axis++) {
		/* A sum that overflows would be mistaken for a symbol. */
		checked_add(max_int(out->dims[axis], 0),
		            checked_add(max_int(before[axis], 0), max_int(after[axis], 0)));
		out->dims[axis] = require_min_dim(
		        call, dim_add(symbols, out->dims[axis], dim_add(symbols, before[axis], after[axis])), 0);
	}
}

void infer_trilu(Call *call)
{
	infer_identity(call);
	if (call->out->rank == 0 || call->out->rank == 1)
		reject_node(call, "the rank must be at least 2");
	if (get_input(call->node, 1))
		require_list_length(call, 1, nullptr, 1);
}

void infer_depth_to_space(Call *call)
{
	Symbols *symbols = call->symbols;
	Type x = require_input_rank(call, 0, 4);
	int64_t block = get_positive_attr(call, "blocksize", 0);

	*call->out = make_type(x.dtype, INTS(x.dims[0], divide_exactly(call, x.dims[1], checked_mul(block, block)),
	                                     dim_mul(symbols, x.dims[2], block), dim_mul(symbols, x.dims[3], block)));
}

void infer_space_to_depth(Call *call)
{
	Type x = require_input_rank(call, 0, 4);
	int64_t block = get_positive_attr(call, "blocksize", 0);

	*call->out = make_type(x.dtype,
	                       INTS(x.dims[0], dim_mul(call->symbols, x.dims[1], checked_mul(block, block)),
	                            divide_exactly(call, x.dims[2], block), divide_exactly(call, x.dims[3], block)));
}
