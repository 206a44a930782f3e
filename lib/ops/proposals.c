/* Region proposals for R-CNN, and their distribution over the levels of a feature pyramid network (FPN). */
#include "decompose/nms.h"
#include "decompose/scatter.h"
#include "ops/detection.h"

#include <math.h>

constexpr int MAX_LEVELS = 64;

/* Paddle writes 0 for no limit; this returns -1. */
static int64_t get_limit_arg(Op *op, const char *name)
{
	int64_t limit = get_int_arg(op, name);

	return limit > 0 ? limit : -1;
}

/* Transposes an NCHW operand to NHWC, and reshapes it to `shape`. */
static Value *emit_flattened_cells(Builder *builder, Op *op, const char *name, Ints shape)
{
	Value *channels_last = emit_transpose(builder, get_float_operand(op, name, 4, -1), INTS(0, 2, 3, 1));

	return emit_onnx_reshape(builder, channels_last, emit_ints(builder, shape));
}

static Value *emit_anchor_rows(Builder *builder, Op *op, const char *name, Value *indices)
{
	return emit_gather(builder, emit_reshape(builder, get_operand(op, name), emit_ints(builder, INTS(-1, 4))),
	                   indices, 0);
}

/* Decodes the anchors at `indices`, and clips them to the image. Paddle limits the scale to 1000 / 16. */
static Value *emit_proposal_boxes(Builder *builder, Op *op, Value *indices, bool pixel_offset)
{
	Value *deltas =
	        emit_gather_boxes(builder, emit_flattened_cells(builder, op, "bbox_deltas", INTS(0, -1, 4)), indices);
	Value *max_log_scale = emit_scalar_like(builder, deltas, log(1000.0 / 16));

	deltas = emit_mul(builder, deltas, emit_anchor_rows(builder, op, "variances", indices));

	Value *boxes = emit_decoded_boxes(builder, emit_anchor_rows(builder, op, "anchors", indices), deltas,
	                                  max_log_scale, pixel_offset);

	return emit_clipped_boxes(builder, boxes, get_float_operand(op, "im_shape", 2, -1), pixel_offset);
}

static Value *emit_has_min_size(Builder *builder, Op *op, Value *boxes, bool pixel_offset)
{
	Value *side = emit_min_side(builder, boxes, pixel_offset);

	return emit_greater_equal(builder, side,
	                          emit_scalar_like(builder, side, fmaxf((float)get_float_arg(op, "min_size"), 1)));
}

/* Selects the top scores, decodes their boxes, removes the small boxes, and runs NMS. */
static Value *lower_generate_proposals(Builder *builder, Op *op)
{
	NmsParams params = {
		.nms_top_k = -1,
		.keep_top_k = get_limit_arg(op, "post_nms_top_n"),
		.iou_threshold = (float)get_float_arg(op, "nms_thresh"),
		.eta = (float)get_float_arg(op, "eta"),
		.pixel_offset = get_bool_arg(op, "pixel_offset"),
	};
	Value *scores = emit_flattened_cells(builder, op, "scores", INTS(0, -1));
	Value *zero = emit_scalar_like(builder, scores, 0);
	Values top_k = emit_top_scores(builder, scores, get_limit_arg(op, "pre_nms_top_n"));
	Value *boxes = emit_proposal_boxes(builder, op, top_k.at[1], params.pixel_offset);
	Value *is_valid = emit_has_min_size(builder, op, boxes, params.pixel_offset);

	/* An image without a valid box gets one box of zeros. */
	Value *is_first = emit_equal(builder, emit_iota(builder, emit_dim(builder, boxes, 1)),
	                             emit_int_scalar(builder, DTYPE_INT64, 0));
	Value *is_fallback = emit_and(builder, is_first, emit_not(builder, emit_any(builder, is_valid, INTS(1), true)));
	Value *is_candidate = emit_or(builder, is_valid, is_fallback), *selections;

	if (params.iou_threshold > 0)
		selections = emit_gather(builder, emit_sorted_nms(builder, boxes, is_candidate, params),
		                         emit_ints(builder, INTS(NMS_IMAGE, NMS_BOX)), 1);
	else
		selections = emit_nonzero(builder, is_candidate);
	if (is_result_used(op, 1)) {
		Value *valid_scores = emit_where(builder, is_valid, top_k.at[0], zero);

		set_result(op, 1, emit_unsqueeze(builder, emit_gather_nd(builder, valid_scores, selections), INTS(1)));
	}
	if (is_result_used(op, 2))
		set_result(op, 2,
		           emit_counts_per_image(builder, emit_select(builder, selections, 1, 0),
		                                 emit_dim(builder, scores, 0)));
	return emit_gather_nd(builder, emit_where(builder, emit_unsqueeze(builder, is_valid, INTS(2)), boxes, zero),
	                      selections);
}

/* level = floor(log2(sqrt(area) / refer_scale + 1e-6)) + refer_level - min_level, clipped to [0, level_count). */
static Value *emit_fpn_levels(Builder *builder, Op *op, Value *boxes, int level_count)
{
	double min_log_scale = (double)get_int_arg(op, "min_level") - (double)get_int_arg(op, "refer_level");
	double *bounds = NEW_ARRAY(double, level_count);
	Value *side = ONNX(builder, ONNX_SQRT,
	                   emit_area(builder, emit_split_corners(builder, boxes), get_bool_arg(op, "pixel_offset")));
	Value *refer_scale = emit_scalar_like(builder, side, (double)get_int_arg(op, "refer_scale"));
	Value *scale = emit_add_scalar(builder, emit_div(builder, side, refer_scale), 1e-6);

	for (int i = 0; i < level_count; i++)
		bounds[i] = i + 1 < level_count ? exp2(min_log_scale + i + 1) : NAN;

	Value *is_above_bound =
	        emit_greater_equal(builder, emit_unsqueeze(builder, scale, INTS(1)),
	                           emit_floats(builder, get_dtype(side), (Floats){ bounds, level_count }));

	return emit_reduce(builder, ONNX_REDUCE_SUM, emit_cast(builder, is_above_bound, DTYPE_INT64), INTS(1), false);
}

/* Splits the boxes by level. Result 2 has the index of each box in the concatenated levels. */
static Value *lower_distribute_fpn_proposals(Builder *builder, Op *op)
{
	Value *boxes = get_float_operand(op, "fpn_rois", 2, 4), *counts = emit_box_counts(builder, op, "rois_num");
	double span = (double)get_int_arg(op, "max_level") - (double)get_int_arg(op, "min_level") + 1;

	if (span < 1 || span > MAX_LEVELS)
		refuse_op("min_level and max_level give %g levels, expected 1 to %d", span, MAX_LEVELS);

	int level_count = (int)span;
	Value *ends = emit_image_ends(builder, counts);

	boxes = emit_slice(builder, boxes, INTS(0), emit_ints(builder, INTS(0)),
	                   emit_slice_axis(builder, ends, 0, -1, INT64_MAX), nullptr);

	Value *levels = emit_fpn_levels(builder, op, boxes, level_count);
	Value *images = emit_image_indices(builder, boxes, ends);
	Values rows = values_new(level_count);
	Values level_boxes = values_new(level_count);
	Values level_counts = values_new(level_count);

	for (int i = 0; i < level_count; i++) {
		Value *is_on_level = emit_equal(builder, levels, emit_int_scalar(builder, DTYPE_INT64, i));

		rows.at[i] = emit_squeeze(builder, ONNX(builder, ONNX_NON_ZERO, is_on_level), INTS(0));
		level_boxes.at[i] = emit_gather(builder, boxes, rows.at[i], 0);
		level_counts.at[i] = emit_counts_per_image(builder, emit_gather(builder, images, rows.at[i], 0),
		                                           emit_shape(builder, counts));
	}

	Value *restore_indices = emit_iota(builder, emit_shape(builder, levels));

	restore_indices = emit_scatter_elements(builder, restore_indices, emit_concat(builder, rows, 0),
	                                        restore_indices, 0, SCATTER_ASSIGN);
	set_result_list(op, 0, level_boxes);
	set_result_list(op, 1, level_counts);
	set_result(op, 2, emit_unsqueeze(builder, emit_cast(builder, restore_indices, DTYPE_INT32), INTS(1)));
	return nullptr;
}

/* Paddle's collect_fpn_proposals advances by at most one image per row, so an image without rows gets the next row. */
static Value *emit_collect_image_ends(Builder *builder, Value *counts)
{
	Value *ends = emit_image_ends(builder, emit_reshape_to_vector(builder, counts));
	Value *batch_size = emit_shape(builder, ends);
	Value *distances = emit_diagonal_index_matrix(builder, batch_size, batch_size);
	Value *zero = emit_int_scalar(builder, DTYPE_INT64, 0);
	Value *is_later = emit_greater(builder, distances, zero);

	return emit_reduce(builder, ONNX_REDUCE_MAX,
	                   emit_where(builder, is_later, zero, emit_sub(builder, ends, distances)), INTS(1), false);
}

/* The top boxes of the whole batch, grouped by image. For equal scores, the later box is first. */
static Value *lower_collect_fpn_proposals(Builder *builder, Op *op)
{
	Values boxes = get_operand_list(op, "multi_level_rois"), scores = get_operand_list(op, "multi_level_scores");
	Values counts = has_arg(op, "rois_num") ? get_operand_list(op, "rois_num") : NO_VALUES;
	Values images = values_new(boxes.count);
	int64_t k = get_int_arg(op, "post_nms_topn");

	if (k < 1)
		refuse_op("post_nms_topn is %" PRId64 ", but must be positive", k);
	if (!boxes.count || scores.count != boxes.count || counts.count != boxes.count)
		refuse_op("each level needs rois, scores and rois_num, because ONNX has no LoD");
	for (int i = 0; i < boxes.count; i++)
		images.at[i] = emit_image_indices(builder, boxes.at[i], emit_collect_image_ends(builder, counts.at[i]));

	Value *reversed_scores =
	        emit_flip(builder, emit_reshape_to_vector(builder, emit_concat(builder, scores, 0)), INTS(0));
	Value *last_index = emit_add_scalar(builder, emit_shape(builder, reversed_scores), -1);
	Values top_k = emit_top_scores(builder, reversed_scores, k);
	Value *rows = emit_sub(builder, last_index, top_k.at[1]);
	Value *row_images = emit_gather(builder, emit_concat(builder, images, 0), rows, 0);

	set_result(op, 1,
	           emit_counts_per_image(builder, row_images,
	                                 emit_reshape_to_vector(builder, emit_element_count(builder, counts.at[0]))));
	rows = emit_gather(builder, rows, emit_argsort_by_image(builder, row_images, top_k.at[0]), 0);
	return emit_gather(builder, emit_concat(builder, boxes, 0), rows, 0);
}

const PaddleOpDef proposals_ops[] = {
	{ "collect_fpn_proposals", "multi_level_rois multi_level_scores rois_num?",
	  .lower = lower_collect_fpn_proposals, .note = "It needs rois_num, because ONNX has no LoD." },
	{ "distribute_fpn_proposals", "fpn_rois rois_num?", .lower = lower_distribute_fpn_proposals,
	  .note = "It needs rois_num, because ONNX has no LoD." },
	{ "generate_proposals", "scores bbox_deltas im_shape anchors variances", .lower = lower_generate_proposals },
	{},
};
