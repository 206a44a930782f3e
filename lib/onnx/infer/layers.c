/* Shape rules for resampling, normalization, recurrent layers and attention. */
#include "onnx/infer/rules.h"

#include <math.h>

/*
 * ONNX Runtime multiplies in float32 and truncates. That equals integer arithmetic if `scale` is an integer or the
 * reciprocal of a power of two, provided that float32 represents `dim` exactly.
 */
static Dim scale_dim(const Call *call, Dim dim, float scale)
{
	int exponent;

	if (!(scale > 0 && scale < 0x1p31F) || (float)max_int(dim, 0) * scale >= 0x1p62F)
		reject_node(call, "scale %g is out of range", scale);
	if (dim >= 0)
		return (Dim)((float)dim * scale);
	if (scale == floorf(scale))
		return dim_mul(call->symbols, dim, (Dim)scale);
	float fraction = frexpf(scale, &exponent);

	if (fraction == 0.5F && exponent > -31)
		return dim_div(call->symbols, dim, (Dim)(1 / scale));
	return dim_apply_opaque(call->symbols, "Resize", INTS(dim, (Dim)ldexpf(fraction, 24), exponent),
	                        scale > 1 && dim_get_min(call->symbols, dim) > 0);
}

static void resize_by_scales(Call *call, Ints axes, const Value *scales)
{
	const Tensor *constant = scales->constant;
	bool is_crop =
	        is_same_string(get_string_attr(call->node, "coordinate_transformation_mode", ""), "tf_crop_and_resize");

	if (constant && constant->count != axes.count)
		reject_node(call, "there must be %d scales", axes.count);
	for (int i = 0; i < axes.count; i++) {
		Dim *dim = &call->out->dims[axes.at[i]];

		*dim = constant && !is_crop ? scale_dim(call, *dim, (float)tensor_get_float(constant, i))
		                            : make_unknown_dim(call);
	}
}

static void resize_to_sizes(Call *call, Ints axes)
{
	Ints sizes = require_list_length(call, 3, nullptr, axes.count);
	const char *policy = get_string_attr(call->node, "keep_aspect_ratio_policy", "stretch");
	bool is_stretch = is_same_string(policy, "stretch"), is_known = !has_symbols(sizes) && is_static(call->out);
	float (*select_scale)(float, float) = is_same_string(policy, "not_larger") ? fminf : fmaxf;
	float scale = NAN;

	for (int i = 0; i < axes.count; i++) {
		Dim *dim = &call->out->dims[axes.at[i]], requested = require_min_dim(call, sizes.at[i], 0);

		if (is_stretch || !is_known)
			*dim = is_stretch ? requested : make_unknown_dim(call);
		else
			scale = select_scale(scale, (float)requested / (float)*dim);
	}
	for (int i = 0; i < axes.count && !is_stretch && is_known; i++) {
		float dim = roundf(scale * (float)call->out->dims[axes.at[i]]);

		call->out->dims[axes.at[i]] = dim < 0x1p62F ? (Dim)dim : make_unknown_dim(call);
	}
}

void infer_resize(Call *call)
{
	const Value *scales = get_input(call->node, call->opset < 11 ? 1 : 2), *sizes = get_input(call->node, 3);
	int64_t buffer[MAX_RANK];
	Ints axes;

	infer_identity(call);
	if (call->out->rank == UNKNOWN_RANK)
		return;
	if (!try_get_axes(call, -1, call->out->rank, buffer, &axes))
		reject_node(call, "an axis is out of range");
	if (sizes && count_elements(&sizes->type) != 0)
		resize_to_sizes(call, axes);
	else if (scales)
		resize_by_scales(call, axes, scales);
	else
		reject_node(call, "there are neither scales nor sizes");
}

void infer_grid_sample(Call *call)
{
	int rank = get_common_rank(call, 3);

	if (rank == UNKNOWN_RANK)
		return;
	Type x = require_input_rank(call, 0, rank), grid = require_input_rank(call, 1, rank);

	unify_dims(call, grid.dims[rank - 1], rank - 2);
	*call->out = make_type(x.dtype, INTS(unify_dims(call, x.dims[0], grid.dims[0]), x.dims[1]));
	for (int axis = 1; axis < rank - 1; axis++)
		append_dim(call->out, grid.dims[axis]);
}

void infer_affine_grid(Call *call)
{
	Ints shape = get_list_operand(call, 1, nullptr);

	if (shape.count == UNKNOWN_COUNT)
		return;
	if (shape.count != 4 && shape.count != 5)
		reject_node(call, "input size must have 4 or 5 elements");
	call->out->rank = 0;
	for (int axis = 0; axis < shape.count; axis++)
		if (axis != 1)
			append_dim(call->out, require_min_dim(call, shape.at[axis], 0));
	append_dim(call->out, shape.count - 2);
}

void infer_roi_align(Call *call)
{
	Type x = require_input_rank(call, 0, 4);
	Dim count = unify_dims(call, require_input_rank(call, 1, 2).dims[0], require_input_rank(call, 2, 1).dims[0]);

	*call->out = make_type(x.dtype, INTS(count, x.dims[1], get_positive_attr(call, "output_height", 1),
	                                     get_positive_attr(call, "output_width", 1)));
}

void infer_max_roi_pool(Call *call)
{
	Type x = require_input_rank(call, 0, 4);
	const Attr *bins = find_attr(call->node, "pooled_shape", ATTR_INTS);

	if (!bins || bins->integers.count != 2 || bins->integers.at[0] < 1 || bins->integers.at[1] < 1)
		raise_error("attribute pooled_shape must be two positive integers");
	*call->out = make_type(x.dtype,
	                       ints_concat(INTS(require_input_rank(call, 1, 2).dims[0], x.dims[1]), bins->integers));
}

/* The inputs and the outputs after the first have one element per channel. */
void infer_batch_norm(Call *call)
{
	Type *out = call->out;

	infer_identity(call);
	for (int i = 1; i < call->node->inputs.count && out->rank >= 2; i++)
		out->dims[1] = unify_dims(call, out->dims[1], require_input_rank(call, i, 1).dims[0]);
	for (int i = 1; i < call->node->outputs.count; i++)
		out[i] = *get_input_type(call, 3);
}

void infer_layer_norm(Call *call)
{
	Type *out = call->out;

	infer_along_axis(call);
	out[1] = out[0];
	out[1].dtype = get_dtype_attr(call, "stash_type", DTYPE_FLOAT32);
	if (out->rank != UNKNOWN_RANK)
		for (int axis = normalize_axis(get_int_attr(call->node, "axis", -1), out->rank); axis < out->rank;
		     axis++)
			out[1].dims[axis] = 1;
	out[2] = out[1];
}

void infer_rms_norm(Call *call)
{
	infer_along_axis(call);
	call->out->dtype = get_input_type(call, 1)->dtype;
}

void infer_rnn(Call *call)
{
	Type x = require_input_rank(call, 0, 3), recurrence = require_input_rank(call, 2, 3), *out = call->out;
	bool is_batch_first = get_int_attr(call->node, "layout", 0);
	Dim steps = x.dims[is_batch_first], batch = x.dims[!is_batch_first], hidden = recurrence.dims[2];
	Dim directions = is_same_string(get_string_attr(call->node, "direction", ""), "bidirectional") ? 2 : 1;

	unify_dims(call, x.dims[2], require_input_rank(call, 1, 3).dims[2]);
	if (find_attr(call->node, "hidden_size", ATTR_INT))
		hidden = unify_dims(call, hidden, get_positive_attr(call, "hidden_size", 0));
	out[0] = make_type(x.dtype, is_batch_first ? INTS(batch, steps, directions, hidden)
	                                           : INTS(steps, directions, batch, hidden));
	out[1] = out[2] =
	        make_type(x.dtype, is_batch_first ? INTS(batch, directions, hidden) : INTS(directions, batch, hidden));
}

/* The type of input `index` as [batch, heads, length, size]. At rank 3, the input is [batch, length, heads * size]. */
static Type get_attention_input_type(const Call *call, int index, int rank, const char *head_count_attr)
{
	Type x = require_input_rank(call, index, rank);

	if (rank == 4)
		return x;
	int64_t heads = get_positive_attr(call, head_count_attr, 0);

	return make_type(x.dtype, INTS(x.dims[0], heads, x.dims[1], divide_exactly(call, x.dims[2], heads)));
}

void infer_attention(Call *call)
{
	int rank = get_common_rank(call, 3);
	Type *out = call->out;

	out[2].dtype = get_input_type(call, 2)->dtype;
	if (rank == UNKNOWN_RANK)
		return;
	if (rank > 4)
		reject_node(call, "the rank must be 3 or 4");
	out[0] = out[3] = get_attention_input_type(call, 0, rank, "q_num_heads");
	out[1] = get_attention_input_type(call, 1, rank, "kv_num_heads");
	out[2] = get_attention_input_type(call, 2, rank, "kv_num_heads");
	if (get_input(call->node, 4))
		out[1].dims[2] = dim_add(call->symbols, out[1].dims[2], require_input_rank(call, 4, 4).dims[2]);
	out[2].dims[2] = out[3].dims[3] = out[1].dims[2];
	out->dims[3] = out[2].dims[3];
	if (rank == 3)
		*out = make_type(out->dtype,
		                 INTS(out->dims[0], out->dims[2], dim_mul(call->symbols, out->dims[1], out->dims[3])));
}
