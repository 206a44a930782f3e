/* Non-maximum suppression (NMS). A selection is a row of image, class and box index, as in ONNX's selected_indices. */
#include "decompose/nms.h"
#include "builder/reduce.h"
#include "decompose/scatter.h"
#include "ops/detection.h"

#include <math.h>

constexpr int MAX_STATIC_PADDING = 1 << 16;

static Value *emit_column(Builder *builder, Value *selections, int index)
{
	return emit_select(builder, selections, 1, index);
}

/* `images` is sorted. A row is among the first `k` of its image if the row k earlier has another image. */
static Value *emit_is_in_top_k(Builder *builder, Value *images, int64_t k)
{
	Value *length = emit_shape(builder, images), *distance = emit_ints(builder, INTS(k));

	if (k > MAX_STATIC_PADDING)
		distance = emit_min(builder, distance, length);

	Value *padded = CONCAT_VECTORS(builder, emit_fill(builder, distance, emit_int_scalar(builder, DTYPE_INT64, -1)),
	                               images);

	return emit_less(builder, emit_slice(builder, padded, INTS(0), emit_ints(builder, INTS(0)), length, nullptr),
	                 images);
}

/* The `k` best selections of each image, in their original order. Paddle compares these scores as float32. */
static Value *emit_keep_top_k(Builder *builder, Value *selections, Value *scores, Value *batch_size, int64_t k)
{
	int64_t static_batch_size;

	if (k < 0)
		return selections;
	scores = emit_cast(builder, scores, DTYPE_FLOAT32);
	if (try_get_int(batch_size, &static_batch_size) && static_batch_size == 1 && k) {
		Value *top_indices = emit_top_scores(builder, scores, k).at[1];

		return emit_gather(builder, selections,
		                   emit_gather(builder, top_indices, emit_argsort(builder, top_indices), 0), 0);
	}

	Value *images = emit_column(builder, selections, NMS_IMAGE),
	      *order = emit_argsort_by_image(builder, images, scores);
	Value *is_kept = emit_is_in_top_k(builder, images, k);

	return emit_compress(builder, selections,
	                     emit_scatter_elements(builder, is_kept, order, is_kept, 0, SCATTER_ASSIGN), 0);
}

/* Sets the scores of class `background_label` to -inf. */
static Value *emit_background_mask(Builder *builder, Op *op, Value *scores)
{
	int64_t label = get_int_arg(op, "background_label");

	if (label < 0 || (get_dim(scores, 1) >= 0 && label >= get_dim(scores, 1)))
		return scores;

	Value *classes = emit_axis_indices(builder, scores, 1);
	Value *is_background = emit_equal(builder, classes, emit_int_scalar(builder, DTYPE_INT64, label));

	return emit_where(builder, is_background, emit_scalar_like(builder, scores, -INFINITY), scores);
}

/* selections[:, major_column] * dim 1 of `boxes` + selections[:, minor_column]. */
static Value *emit_flat_index(Builder *builder, Value *selections, int major_column, int minor_column, Value *boxes)
{
	Value *start = emit_mul(builder, emit_column(builder, selections, major_column),
	                        emit_reshape_to_scalar(builder, emit_dim(builder, boxes, 1)));

	return emit_add(builder, start, emit_column(builder, selections, minor_column));
}

/*
 * Result 0 has rows of class, score and box. Result 1 is the index of each box after the first two axes of `boxes` are
 * flattened, and result 2 the count per image. `box_columns` are the columns of `selections` that index those axes.
 */
static Value *set_nms_results(Builder *builder, Op *op, Value *selections, Value *scores, Value *boxes,
                              Ints box_columns, Value *batch_size)
{
	Value *classes = emit_cast(builder, emit_slice_axis(builder, selections, 1, NMS_CLASS, NMS_CLASS + 1),
	                           get_dtype(scores));
	Value *corners =
	        emit_gather_nd(builder, boxes, emit_gather(builder, selections, emit_ints(builder, box_columns), 1));

	set_result(op, 0, emit_concat(builder, VALUES(classes, emit_unsqueeze(builder, scores, INTS(1)), corners), 1));
	if (is_result_used(op, 1)) {
		Value *index =
		        emit_flat_index(builder, selections, (int)box_columns.at[0], (int)box_columns.at[1], boxes);

		set_result(op, 1, emit_unsqueeze(builder, emit_cast(builder, index, DTYPE_INT32), INTS(1)));
	}
	if (is_result_used(op, 2))
		set_result(op, 2,
		           emit_counts_per_image(builder, emit_column(builder, selections, NMS_IMAGE), batch_size));
	return nullptr;
}

/*
 * The R-CNN form has separate boxes for each class, so the class is NonMaxSuppression's batch and the image its class.
 */
static Value *emit_rcnn_nms(Builder *builder, Op *op, Value *boxes, const NmsParams *params)
{
	Value *scores = get_float_operand(op, "scores", 2, -1), *counts = emit_box_counts(builder, op, "rois_num");
	Value *batch_size = emit_shape(builder, counts);
	Value *images = emit_unsqueeze(builder, emit_iota(builder, batch_size), INTS(1));
	Value *is_in_image =
	        emit_equal(builder, images, emit_image_indices(builder, boxes, emit_image_ends(builder, counts)));
	Value *score_table = emit_unsqueeze(
	        builder, emit_transpose(builder, emit_background_mask(builder, op, scores), INTS(1, 0)), INTS(1));

	score_table = emit_where(builder, is_in_image, score_table, emit_scalar_like(builder, scores, -INFINITY));

	Value *selections = emit_nms(builder, emit_transpose(builder, boxes, INTS(1, 0, 2)), score_table, params);

	selections = emit_gather(builder, selections, emit_ints(builder, INTS(1, 0, 2)), 1);

	/* Sort by image, then class, then box index. */
	Value *group_offsets = emit_mul(builder, emit_flat_index(builder, selections, NMS_IMAGE, NMS_CLASS, boxes),
	                                emit_dim(builder, boxes, 0));
	Value *sort_keys = emit_add(builder, group_offsets, emit_column(builder, selections, NMS_BOX));

	selections = emit_gather(builder, selections, emit_argsort(builder, sort_keys), 0);
	scores = emit_reshape_to_vector(builder, scores);

	Value *selected_scores =
	        emit_gather(builder, scores, emit_flat_index(builder, selections, NMS_BOX, NMS_CLASS, boxes), 0);

	selections = emit_keep_top_k(builder, selections, selected_scores, batch_size, params->keep_top_k);

	Value *index = emit_flat_index(builder, selections, NMS_BOX, NMS_CLASS, boxes);

	return set_nms_results(builder, op, selections, emit_gather(builder, scores, index, 0), boxes,
	                       INTS(NMS_BOX, NMS_CLASS), batch_size);
}

static Value *lower_multiclass_nms(Builder *builder, Op *op)
{
	Value *boxes = get_float_operand(op, "bboxes", 3, 4);
	NmsParams params = {
		.score_threshold = (float)get_float_arg(op, "score_threshold"),
		.nms_top_k = get_int_arg(op, "nms_top_k"),
		.keep_top_k = get_int_arg(op, "keep_top_k"),
		.iou_threshold = (float)get_float_arg(op, "nms_threshold"),
		.eta = (float)get_float_arg(op, "nms_eta"),
		.pixel_offset = !get_bool_arg(op, "normalized"),
	};

	if (get_rank(get_operand(op, "scores")) == 2)
		return emit_rcnn_nms(builder, op, boxes, &params);
	ignore_args(op, "rois_num");

	Value *scores = get_float_operand(op, "scores", 3, -1), *batch_size = emit_dim(builder, scores, 0);
	Value *selections = emit_nms(builder, boxes, emit_background_mask(builder, op, scores), &params);

	selections = emit_keep_top_k(builder, selections, emit_gather_nd(builder, scores, selections), batch_size,
	                             params.keep_top_k);
	return set_nms_results(builder, op, selections, emit_gather_nd(builder, scores, selections), boxes,
	                       INTS(NMS_IMAGE, NMS_BOX), batch_size);
}

typedef struct {
	Value *boxes, *scores;
	Value *box_indices, *counts; /* of the candidates of each image and class */
	Value *groups;               /* each (image, class) pair that has candidates */
	bool pixel_offset, is_gaussian;
	double sigma;
} MatrixNms;

/*
 * `boxes` is sorted by descending score. factor[i] is the minimum over j < i of f(iou[i, j]) / f(max_iou[j]), where
 * f(v) is 1 - v or exp(-sigma * v^2). The comparisons ignore NaN, as in Paddle.
 */
static Value *emit_decay_factors(Builder *builder, const MatrixNms *nms, Value *boxes)
{
	BoxCorners later = emit_split_corners(builder, emit_unsqueeze(builder, boxes, INTS(1)));
	Value *iou = emit_iou(builder, later, emit_split_corners(builder, boxes), nms->pixel_offset), *factors;
	Value *zero = emit_scalar_like(builder, boxes, 0);
	Value *one = emit_scalar_like(builder, boxes, 1);
	Value *ranks = emit_iota(builder, emit_dim(builder, boxes, 0));
	Value *is_earlier = emit_less(builder, ranks, emit_unsqueeze(builder, ranks, INTS(1)));
	Value *max_iou =
	        emit_where(builder, emit_and(builder, is_earlier, emit_greater(builder, iou, zero)), iou, zero);

	max_iou = emit_reduce(builder, ONNX_REDUCE_MAX, max_iou, INTS(1), false);
	if (nms->is_gaussian) {
		Value *compensation = emit_mul(builder, max_iou, max_iou);

		factors = ONNX(builder, ONNX_EXP,
		               emit_mul_scalar(builder, emit_sub(builder, compensation, emit_mul(builder, iou, iou)),
		                               nms->sigma));
	} else {
		Value *compensation = emit_sub(builder, one, max_iou);

		factors = emit_div(builder, emit_sub(builder, one, iou), compensation);
	}
	factors = emit_where(builder, emit_and(builder, is_earlier, emit_less(builder, factors, one)), factors, one);
	return emit_reduce(builder, ONNX_REDUCE_MIN, factors, INTS(1), false);
}

/* Appends the selections and scores of one (image, class) pair. A loop keeps each IoU matrix small. */
static void emit_matrix_nms_step(Builder *builder, Iteration *iteration, void *context)
{
	const MatrixNms *nms = context;
	Value *group = emit_gather(builder, nms->groups, iteration->index, 0);
	Value *count = emit_unsqueeze(builder, emit_gather_nd(builder, nms->counts, group), INTS(0));
	Value *box_indices = emit_slice(builder, emit_gather_nd(builder, nms->box_indices, group), INTS(0),
	                                emit_ints(builder, INTS(0)), count, nullptr);
	Value *scores = emit_gather(builder, emit_gather_nd(builder, nms->scores, group), box_indices, 0);
	Value *boxes =
	        emit_gather(builder, emit_gather(builder, nms->boxes, emit_select(builder, group, 0, NMS_IMAGE), 0),
	                    box_indices, 0);
	Value *group_columns = emit_expand(
	        builder, group, CONCAT_VECTORS(builder, emit_shape(builder, box_indices), emit_ints(builder, INTS(2))));
	Value *selections =
	        emit_concat(builder, VALUES(group_columns, emit_unsqueeze(builder, box_indices, INTS(1))), 1);

	iteration->carried.at[0] = CONCAT_VECTORS(builder, iteration->carried.at[0], selections);
	iteration->carried.at[1] = CONCAT_VECTORS(builder, iteration->carried.at[1],
	                                          emit_mul(builder, scores, emit_decay_factors(builder, nms, boxes)));
}

static Value *lower_matrix_nms(Builder *builder, Op *op)
{
	MatrixNms nms = {
		.boxes = get_float_operand(op, "bboxes", 3, 4),
		.scores = get_float_operand(op, "scores", 3, -1),
		.pixel_offset = !get_bool_arg(op, "normalized"),
		.is_gaussian = get_bool_arg(op, "use_gaussian"),
		.sigma = (float)get_float_arg(op, "gaussian_sigma"),
	};
	Value *score_threshold = emit_scalar_like(builder, nms.scores, (float)get_float_arg(op, "score_threshold"));
	Value *is_candidate = emit_greater(builder, emit_background_mask(builder, op, nms.scores), score_threshold);
	int64_t nms_top_k = get_int_arg(op, "nms_top_k"), keep_top_k = get_int_arg(op, "keep_top_k");

	if (!nms_top_k)
		refuse_op("nms_top_k is 0, which causes an out-of-bounds read in Paddle");
	nms.box_indices = emit_sort_candidates(builder, nms.scores, is_candidate, nms_top_k);
	nms.counts =
	        emit_reduce(builder, ONNX_REDUCE_SUM, emit_cast(builder, is_candidate, DTYPE_INT64), INTS(2), false);
	nms.groups = emit_nonzero(builder, nms.counts);

	/* A dummy selection avoids an empty constant. Its score is -inf, so post_threshold removes it. */
	int dummy_count = has_bug(builder, BUG_EMPTY_CONSTANT);
	Value *dummy_selections =
	        emit_fill(builder, emit_ints(builder, INTS(dummy_count, 3)), emit_int_scalar(builder, DTYPE_INT64, 0));
	Value *dummy_scores =
	        emit_floats(builder, get_dtype(score_threshold), (Floats){ (double[]){ -INFINITY }, dummy_count });
	Values initial = VALUES(dummy_selections, dummy_scores);
	Values results = emit_loop(builder, emit_reshape_to_scalar(builder, emit_dim(builder, nms.groups, 0)), nullptr,
	                           initial, emit_matrix_nms_step, &nms);
	Value *is_kept =
	        emit_greater(builder, results.at[1],
	                     emit_scalar_like(builder, score_threshold, (float)get_float_arg(op, "post_threshold")));
	Value *selections = emit_compress(builder, results.at[0], is_kept, 0);
	Value *scores = emit_compress(builder, results.at[1], is_kept, 0);
	Value *images = emit_column(builder, selections, NMS_IMAGE),
	      *order = emit_argsort_by_image(builder, images, scores);

	if (keep_top_k >= 0)
		order = emit_compress(builder, order, emit_is_in_top_k(builder, images, keep_top_k), 0);
	selections = emit_gather(builder, selections, order, 0);

	Value *batch_size = emit_dim(builder, nms.scores, 0);

	return set_nms_results(builder, op, selections, emit_gather(builder, scores, order, 0), nms.boxes,
	                       INTS(NMS_IMAGE, NMS_BOX), batch_size);
}

/* The boxes are already sorted by descending score. The result is the indices of the kept boxes. */
static Value *lower_nms(Builder *builder, Op *op)
{
	Value *boxes = emit_unsqueeze(builder, get_float_operand(op, "x", 2, 4), INTS(0));
	double threshold = (float)get_float_arg(op, "threshold");
	NmsParams params = { .nms_top_k = -1,
		             .keep_top_k = -1,
		             .iou_threshold = fmin(threshold, 1),
		             .eta = 1,
		             .ignores_degenerate_boxes = true };

	if (threshold < 0)
		refuse_op("threshold %g is negative, but an IoU is between 0 and 1", threshold);
	if (get_dtype(boxes) != DTYPE_FLOAT32) {
		/* In this op a box of zero area overlaps nothing, so replace it with a disjoint box. */
		Value *area =
		        emit_unsqueeze(builder, emit_area(builder, emit_split_corners(builder, boxes), false), INTS(2));
		Value *disjoint_box = emit_floats(builder, get_dtype(boxes), FLOATS(INFINITY, 0, -INFINITY, 0));

		boxes = emit_where(builder, emit_greater_scalar(builder, area, 0), boxes, disjoint_box);
	}
	return emit_column(builder, emit_sorted_nms(builder, boxes, nullptr, params), NMS_BOX);
}

const PaddleOpDef nms_ops[] = {
	{ "matrix_nms", "bboxes scores", .lower = lower_matrix_nms,
	  .note = "An nms_top_k of 0 is refused, because Paddle then reads out of bounds." },
	{ "multiclass_nms3", "bboxes scores rois_num?", .lower = lower_multiclass_nms,
	  .note = "Polygons are refused. The op normally runs as one NonMaxSuppression. If a candidate box has zero "
	          "area, the model uses a Loop instead, to get the same results as Paddle." },
	{ "nms", "x", .lower = lower_nms, .note = "A negative threshold is refused." },
	{},
};
