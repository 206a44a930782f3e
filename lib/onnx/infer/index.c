/* Shape rules for indexing and selection ops. */
#include "onnx/infer/rules.h"

/* Converts a start or an end to an index that is not yet clamped to `dim`. False if the sign of `bound` is unknown. */
static bool resolve_slice_bound(Symbols *symbols, Dim bound, Dim dim, Dim min_index, Dim *index)
{
	int64_t max_dim = dim < 0 ? INT32_MAX : dim, number;
	bool is_number = dim_try_get_int(symbols, bound, &number);

	if (is_number && number >= max_dim)
		*index = dim;
	else if (is_number && number < -max_dim)
		*index = min_index;
	else if (dim_get_min(symbols, bound) >= 0)
		*index = bound;
	else if (dim_get_max(symbols, bound) < 0)
		*index = dim_sub(symbols, dim,
		                 dim_min(symbols, dim_sub(symbols, 0, bound), dim_sub(symbols, dim, min_index)));
	else
		return false;
	return true;
}

static SliceRange compute_slice_range(const Call *call, Dim dim, Dim start, Dim end, Dim step)
{
	Symbols *symbols = call->symbols;
	Dim first, stop, span;
	int64_t number;

	if (step == 0)
		reject_node(call, "a step is zero");
	bool is_number = dim_try_get_int(symbols, step, &number), is_backward = is_number && number < 0;

	/* ONNX Runtime reads the maximum integer as "to the end" for a negative step too. */
	if (is_backward && (end == INT32_MAX || end == INT64_MAX))
		end = dim_from_int(symbols, INT64_MIN);
	if (!is_number || !resolve_slice_bound(symbols, start, dim, 0, &first) ||
	    !resolve_slice_bound(symbols, end, dim, is_backward ? -1 : 0, &stop))
		return (SliceRange){ .count = dim_apply_opaque(symbols, "Slice", INTS(dim, start, end, step), 0) };
	if (is_backward) {
		Dim last = dim_add(symbols, dim, -1);

		first = start == -1 ? last : dim_min(symbols, first, last);
		span = dim_sub(symbols, first, stop);
	} else {
		span = dim_sub(symbols, dim_min(symbols, stop, dim), first);
	}
	number = max_int(number, -INT64_MAX);
	return (SliceRange){ first, number,
		             divide_rounding_up(call, dim_max(symbols, span, 0), is_backward ? -number : number) };
}

bool read_slice(const Call *call, SliceRange *ranges)
{
	const Type *x = get_input_type(call, 0);
	int64_t buffer[MAX_RANK];
	Ints axes;

	if (!try_get_axes(call, 3, x->rank, buffer, &axes))
		return false;
	if (!has_input_or_attr(call, 3, "axes")) {
		axes.count = get_list_operand(call, 1, nullptr).count;
		if (axes.count == UNKNOWN_COUNT)
			return false;
		if (axes.count > x->rank)
			reject_node(call, "there are more starts than axes");
	}
	Ints starts = require_list_length(call, 1, nullptr, axes.count),
	     ends = require_list_length(call, 2, nullptr, axes.count);
	Ints steps = get_input(call->node, 4) ? require_list_length(call, 4, nullptr, axes.count) : NO_INTS;

	for (int axis = 0; axis < x->rank; axis++) {
		int i = ints_find(axes, axis);

		ranges[axis] = i < 0 ? (SliceRange){ 0, 1, x->dims[axis] }
		                     : compute_slice_range(call, x->dims[axis], starts.at[i], ends.at[i],
		                                           steps.count ? steps.at[i] : 1);
	}
	return true;
}

void infer_slice(Call *call)
{
	SliceRange ranges[MAX_RANK];
	Type *out = call->out;

	infer_identity(call);
	if (out->rank == UNKNOWN_RANK)
		return;
	bool has_axes = read_slice(call, ranges);

	for (int axis = 0; axis < out->rank; axis++)
		out->dims[axis] = has_axes ? ranges[axis].count : make_unknown_dim(call);
}

static const Type *get_indices_type(const Call *call)
{
	const Type *type = get_input_type(call, 1);

	if (type->dtype && type->dtype != DTYPE_INT32 && type->dtype != DTYPE_INT64)
		reject_node(call, "the indices must be int32 or int64");
	return type;
}

static void append_dims(Type *type, const Type *from, int start, int stop)
{
	for (int axis = start; axis < stop; axis++)
		append_dim(type, from->dims[axis]);
}

void infer_gather(Call *call)
{
	const Type *x = get_input_type(call, 0), *indices = get_indices_type(call);

	if (x->rank == UNKNOWN_RANK || indices->rank == UNKNOWN_RANK)
		return;
	int axis = check_axis(call, get_int_attr(call->node, "axis", 0), x->rank);

	call->out->rank = 0;
	append_dims(call->out, x, 0, axis);
	append_dims(call->out, indices, 0, indices->rank);
	append_dims(call->out, x, axis + 1, x->rank);
}

void infer_gather_elements(Call *call)
{
	int rank = get_common_rank(call, 1);

	get_indices_type(call);
	if (rank == UNKNOWN_RANK)
		return;
	check_axis(call, get_int_attr(call->node, "axis", 0), rank);
	*call->out = require_input_rank(call, 1, rank);
	call->out->dtype = get_input_type(call, 0)->dtype;
}

/* The shape of the slices that the index tuples select. False if its rank is unknown. */
static bool try_infer_gathered_shape(const Call *call, int64_t batch_rank, Type *gathered)
{
	const Type *x = get_input_type(call, 0), *indices = get_indices_type(call);

	if (x->rank == UNKNOWN_RANK || indices->rank == UNKNOWN_RANK)
		return false;
	if (batch_rank < 0 || batch_rank >= indices->rank)
		reject_node(call, "the indices have too few axes");
	Dim depth = indices->dims[indices->rank - 1];

	if (depth < 0)
		return false;
	if (depth > x->rank - batch_rank)
		reject_node(call, "the length of an index tuple exceeds the rank of the data");
	*gathered = make_type(x->dtype, (Ints){ indices->dims, indices->rank - 1 });
	append_dims(gathered, x, (int)(batch_rank + depth), x->rank);
	return true;
}

void infer_gather_nd(Call *call)
{
	try_infer_gathered_shape(call, get_int_attr(call->node, "batch_dims", 0), call->out);
}

static void check_updates(const Call *call, const Type *expected)
{
	Type updates = require_input_rank(call, 2, expected->rank);

	if (updates.dtype && call->out->dtype && updates.dtype != call->out->dtype)
		reject_node(call, "the updates must be %s", get_dtype_name(call->out->dtype));
	for (int axis = 0; axis < expected->rank; axis++)
		unify_dims(call, updates.dims[axis], expected->dims[axis]);
}

void infer_scatter_elements(Call *call)
{
	infer_gather_elements(call);
	if (call->out->rank == UNKNOWN_RANK)
		return;
	check_updates(call, call->out);
	*call->out = require_input_rank(call, 0, call->out->rank);
}

void infer_scatter_nd(Call *call)
{
	Type gathered;

	infer_identity(call);
	if (try_infer_gathered_shape(call, 0, &gathered))
		check_updates(call, &gathered);
}

void infer_one_hot(Call *call)
{
	const Type *indices = get_input_type(call, 0);
	Value *depth = get_input(call->node, 1);
	Ints elements = get_symbolic_elements(call->symbols, depth);
	int64_t number;

	call->out->dtype = get_input_type(call, 2)->dtype;
	unify_dims(call, require_input_rank(call, 2, 1).dims[0], 2);
	if (indices->rank == UNKNOWN_RANK)
		return;
	int axis = check_axis(call, get_int_attr(call->node, "axis", -1), indices->rank + 1);
	Dim dim = try_get_int(depth, &number) ? dim_from_int(call->symbols, number)
	          : elements.count == 1       ? elements.at[0]
	                                      : make_unknown_dim(call);

	call->out->rank = 0;
	append_dims(call->out, indices, 0, axis);
	append_dim(call->out, require_min_dim(call, dim, 1));
	append_dims(call->out, indices, axis, indices->rank);
}

/* The number of nonzero elements among the first `limit`, or a data-dependent symbol if `value` is not a constant. */
static Dim count_non_zero(const Call *call, const Value *value, Dim limit)
{
	const Tensor *tensor = value->constant;
	int64_t count = 0;

	if (!tensor || !is_computable(tensor->type.dtype) || limit < 0)
		return dim_new_data_dependent(call->symbols, 0);
	for (int64_t i = 0; i < min_int(tensor->count, limit); i++)
		count += tensor_get_float(tensor, i) != 0;
	return count;
}

/* For a scalar input, ONNX specifies zero rows and ONNX Runtime returns one. */
void infer_non_zero(Call *call)
{
	const Value *x = get_input(call->node, 0);

	*call->out = make_type(DTYPE_INT64, INTS(x->type.rank > 0 ? x->type.rank : make_unknown_dim(call),
	                                         count_non_zero(call, x, INT64_MAX)));
}

/* Copies the input type to `out`, flattened if the node has no axis. Returns the dim of that axis, or nullptr. */
static Dim *infer_selection_axis(Call *call)
{
	Type *out = call->out;

	infer_identity(call);
	if (!find_attr(call->node, "axis", ATTR_INT))
		*out = make_type(out->dtype, INTS(out->rank < 0 ? make_unknown_dim(call)
		                                                : dim_product(call->symbols, get_dims(out))));
	if (out->rank == UNKNOWN_RANK)
		return nullptr;
	return &out->dims[check_axis(call, get_int_attr(call->node, "axis", 0), out->rank)];
}

void infer_compress(Call *call)
{
	Dim *dim = infer_selection_axis(call);

	if (dim)
		*dim = count_non_zero(call, get_input(call->node, 1), *dim);
}

void infer_unique(Call *call)
{
	Dim *dim = infer_selection_axis(call), count = dim_new_data_dependent(call->symbols, 0);

	call->out[1] = call->out[3] = make_type(DTYPE_INT64, INTS(count));
	call->out[2] = make_type(DTYPE_INT64, INTS(dim ? *dim : make_unknown_dim(call)));
	if (dim)
		*dim = count;
}

void infer_top_k(Call *call)
{
	Dim count = require_min_dim(call, require_list_length(call, 1, nullptr, 1).at[0], 0);
	Type *out = call->out;

	infer_identity(call);
	if (out->rank != UNKNOWN_RANK) {
		Dim *dim = &out->dims[check_axis(call, get_int_attr(call->node, "axis", -1), out->rank)];

		if (*dim >= 0 && count > *dim)
			reject_node(call, "K is %" PRId64 ", which exceeds the dim of the axis", count);
		*dim = count;
	}
	out[1] = out[0];
	out[1].dtype = DTYPE_INT64;
}

void infer_nms(Call *call)
{
	*call->out = make_type(DTYPE_INT64, INTS(dim_new_data_dependent(call->symbols, 0), 3));
}
