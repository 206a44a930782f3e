#include "ops/detection.h"

Value *get_float_operand(Op *op, const char *name, int rank, Dim last_dim)
{
	Value *x = get_operand(op, name);

	if (!is_float(get_dtype(x)) || get_rank(x) != rank)
		refuse_op("%s is %s, but should be a float tensor of rank %d", name, format_type(&x->type), rank);
	if (last_dim >= 0 && get_dim(x, -1) >= 0 && get_dim(x, -1) != last_dim)
		refuse_op("%s is %s, but its last axis should have size %d", name, format_type(&x->type),
		          (int)last_dim);
	return x;
}

Value *emit_box_counts(Builder *builder, Op *op, const char *name)
{
	Value *counts = get_operand(op, name);

	if (!counts)
		refuse_op("the op needs LoD to assign boxes to images, and ONNX has no LoD; export it with %s", name);
	return emit_reshape_to_vector(builder, counts);
}

Value *emit_image_ends(Builder *builder, Value *counts)
{
	counts = emit_cast(builder, counts, DTYPE_INT64);
	return get_dim(counts, 0) == 1 ? counts : emit_cumsum(builder, counts, 0, false, false);
}

Value *emit_image_indices(Builder *builder, Value *boxes, Value *ends)
{
	Value *rows = emit_iota(builder, emit_dim(builder, boxes, 0));
	Value *is_after_image = emit_greater_equal(builder, rows, emit_unsqueeze(builder, ends, INTS(1)));

	return emit_reduce(builder, ONNX_REDUCE_SUM, emit_cast(builder, is_after_image, DTYPE_INT64), INTS(0), false);
}

Value *emit_counts_per_image(Builder *builder, Value *image_indices, Value *batch_size)
{
	int64_t static_batch_size;

	if (try_get_int(batch_size, &static_batch_size) && static_batch_size == 1)
		return emit_cast(builder, emit_shape(builder, image_indices), DTYPE_INT32);

	/* An index that matches no image keeps the summed axis nonempty. */
	if (has_bug(builder, BUG_EMPTY_REDUCE_SUM))
		image_indices = CONCAT_VECTORS(builder, image_indices, emit_ints(builder, INTS(-1)));

	Value *is_in_image =
	        emit_equal(builder, emit_unsqueeze(builder, emit_iota(builder, batch_size), INTS(1)), image_indices);

	return emit_reduce(builder, ONNX_REDUCE_SUM, emit_cast(builder, is_in_image, DTYPE_INT32), INTS(1), false);
}

CenterSize emit_center_size(Builder *builder, Value *boxes, bool pixel_offset)
{
	Values corners = emit_even_split(builder, boxes, -1, 2);
	Value *size = emit_add_scalar(builder, emit_sub(builder, corners.at[1], corners.at[0]), pixel_offset);

	return (CenterSize){ emit_add(builder, corners.at[0], emit_mul_scalar(builder, size, 0.5)), size };
}

Value *emit_min_side(Builder *builder, Value *boxes, bool pixel_offset)
{
	return emit_reduce(builder, ONNX_REDUCE_MIN, emit_center_size(builder, boxes, pixel_offset).size, INTS(-1),
	                   false);
}

Value *emit_decoded_boxes(Builder *builder, Value *priors, Value *deltas, Value *max_log_scale, bool pixel_offset)
{
	CenterSize prior = emit_center_size(builder, priors, pixel_offset);
	Values delta_parts = emit_even_split(builder, deltas, -1, 2);
	Value *center = emit_add(builder, emit_mul(builder, delta_parts.at[0], prior.size), prior.center);
	Value *scale = ONNX(builder, ONNX_EXP, emit_clip(builder, delta_parts.at[1], nullptr, max_log_scale));
	Value *half_size = emit_mul_scalar(builder, emit_mul(builder, scale, prior.size), 0.5);
	Value *min_corner = emit_sub(builder, center, half_size);
	Value *max_corner = emit_add_scalar(builder, emit_add(builder, center, half_size), -pixel_offset);

	return emit_concat(builder, VALUES(min_corner, max_corner), -1);
}

Value *emit_clipped_boxes(Builder *builder, Value *boxes, Value *image_sizes, bool pixel_offset)
{
	Value *limits = emit_unsqueeze(
	        builder, emit_gather(builder, image_sizes, emit_ints(builder, INTS(1, 0, 1, 0)), 1), INTS(1));

	boxes = emit_min(builder, boxes, emit_add_scalar(builder, limits, -pixel_offset));
	return emit_max(builder, boxes, emit_scalar_like(builder, boxes, 0));
}
