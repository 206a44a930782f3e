#include "decompose/nms.h"

#include "decompose/scatter.h"
#include "decompose/sort.h"

#include <float.h>
#include <math.h>

Value *emit_argsort(Builder *builder, Value *keys)
{
	if (has_opset(builder, 11))
		return emit_top_k(builder, keys, emit_shape(builder, keys), 0, false).at[1];

	Value *negated = emit_neg(builder, emit_cast(builder, keys, DTYPE_FLOAT64));

	return emit_top_k(builder, negated, emit_shape(builder, keys), 0, true).at[1];
}

Value *emit_argsort_by_image(Builder *builder, Value *images, Value *scores)
{
	Value *by_score = emit_top_scores(builder, scores, -1).at[1];

	if (!has_bug(builder, BUG_UNSTABLE_TOP_K))
		return emit_gather(builder, by_score, emit_argsort(builder, emit_gather(builder, images, by_score, 0)),
		                   0);

	/* An unstable sort loses the order by score, so each row gets a distinct key. */
	Value *ranks = emit_argsort(builder, by_score);

	return emit_argsort(builder, emit_add(builder, emit_mul(builder, images, emit_shape(builder, scores)), ranks));
}

/* min(count, limit). A negative `limit` means no limit. */
static Value *emit_limit_count(Builder *builder, Value *count, int64_t limit)
{
	return limit < 0 ? count : emit_min(builder, count, emit_ints(builder, INTS(limit)));
}

Values emit_top_scores(Builder *builder, Value *scores, int64_t limit)
{
	return emit_top_k(builder, scores, emit_limit_count(builder, emit_dim(builder, scores, -1), limit), -1, true);
}

Value *emit_gather_boxes(Builder *builder, Value *boxes, Value *indices)
{
	Value *starts = emit_mul(builder, emit_iota(builder, emit_dim(builder, boxes, 0)), emit_dim(builder, boxes, 1));

	if (get_dim(boxes, 0) != 1)
		indices = emit_add(builder, indices, emit_align_to_axis(builder, starts, 0, get_rank(indices)));
	return emit_gather(builder, emit_flatten_axes(builder, boxes, 0, 2), indices, 0);
}

static Value *emit_nms_node(Builder *builder, Value *boxes, Value *scores, const NmsParams *params)
{
	Dim count = get_dim(scores, 2);
	double threshold = fmax(params->iou_threshold, has_bug(builder, BUG_NMS_ZERO_THRESHOLD) ? FLT_MIN : 0);

	if (params->nms_top_k == 0) {
		scores = emit_fill_like(builder, scores, -INFINITY);
	} else if (params->nms_top_k > 0 && (count < 0 || count > params->nms_top_k)) {
		Values top_k = emit_top_scores(builder, scores, params->nms_top_k);

		scores = emit_scatter_elements(builder, emit_fill_like(builder, scores, -INFINITY), top_k.at[1],
		                               top_k.at[0], 2, SCATTER_ASSIGN);
	}
	return ONNX(builder, ONNX_NON_MAX_SUPPRESSION, boxes, scores,
	            emit_ints(builder, INTS(params->keep_top_k < 0 ? INT32_MAX : params->keep_top_k)),
	            emit_floats(builder, DTYPE_FLOAT32, FLOATS(threshold)),
	            emit_floats(builder, DTYPE_FLOAT32, FLOATS(params->score_threshold)));
}

/* The candidates of each class by descending score, padded to the same length. */
typedef struct {
	const NmsParams *params;
	BoxCorners corners;
} SortedCandidates;

enum { IS_PENDING, IS_SELECTED, IOU_THRESHOLD, MAX_IOU };

static BoxCorners emit_gather_corners(Builder *builder, BoxCorners corners, Value *indices)
{
	for (int axis = 0; axis < 2; axis++) {
		corners.low[axis] = emit_gather_elements(builder, corners.low[axis], indices, -1);
		corners.high[axis] = emit_gather_elements(builder, corners.high[axis], indices, -1);
	}
	return corners;
}

/* For each class, selects the first pending box, and suppresses the boxes whose IoU with it exceeds the threshold. */
static void emit_nms_iteration(Builder *builder, Iteration *iteration, void *context)
{
	const SortedCandidates *sorted = context;
	Value **state = iteration->carried.at,
	      *first = emit_arg_reduce(builder, ONNX_ARG_MAX, emit_cast(builder, state[IS_PENDING], DTYPE_INT32), -1,
	                               true);
	Value *is_first = emit_equal(builder, emit_iota(builder, emit_dim(builder, state[IS_PENDING], -1)), first);
	Value *iou = emit_iou(builder, sorted->corners, emit_gather_corners(builder, sorted->corners, first),
	                      sorted->params->pixel_offset);

	state[IS_SELECTED] = emit_or(builder, state[IS_SELECTED], emit_and(builder, state[IS_PENDING], is_first));
	state[IS_PENDING] = emit_and(builder, state[IS_PENDING], emit_not(builder, is_first));
	if (sorted->params->eta < 1) {
		Value *is_adapted = emit_greater(builder, state[IOU_THRESHOLD], emit_scalar_like(builder, iou, 0.5));

		/* The lowered threshold also applies to the IoU with the boxes that were selected earlier. */
		state[IOU_THRESHOLD] = emit_where(builder, is_adapted,
		                                  emit_mul_scalar(builder, state[IOU_THRESHOLD], sorted->params->eta),
		                                  state[IOU_THRESHOLD]);
		iou = emit_where(builder, emit_less(builder, iou, state[MAX_IOU]), state[MAX_IOU], iou);
		state[MAX_IOU] = iou;
	}

	Value *limit = sorted->params->eta < 1 ? state[IOU_THRESHOLD]
	                                       : emit_scalar_like(builder, iou, sorted->params->iou_threshold);

	state[IS_PENDING] = emit_and(builder, state[IS_PENDING], emit_less_equal(builder, iou, limit));
	iteration->condition = emit_any(builder, state[IS_PENDING], INTS(0, 1, 2), false);
}

Value *emit_sort_candidates(Builder *builder, Value *scores, Value *is_candidate, int64_t limit)
{
	Value *counts = emit_reshape_to_vector(
	        builder,
	        emit_reduce(builder, ONNX_REDUCE_SUM, emit_cast(builder, is_candidate, DTYPE_INT64), INTS(2), false));
	Value *min_count =
	        emit_limit_count(builder, emit_dim(builder, scores, 2), has_bug(builder, BUG_TOP_K_OF_ZERO) ? 1 : 0);
	Value *max_count =
	        emit_reduce(builder, ONNX_REDUCE_MAX, CONCAT_VECTORS(builder, counts, min_count), INTS(0), true);
	Value *keys = emit_where(builder, is_candidate, scores, emit_scalar_like(builder, scores, -INFINITY));

	return emit_top_k(builder, keys, emit_limit_count(builder, max_count, limit), 2, true).at[1];
}

static Value *emit_nms_as_loop(Builder *builder, Value *boxes, Value *scores, const NmsParams *params)
{
	Value *is_candidate = emit_greater_scalar(builder, scores, params->score_threshold);
	/* Paddle sorts scores as float32 for every dtype. */
	Value *indices = emit_sort_candidates(builder, emit_cast(builder, scores, DTYPE_FLOAT32), is_candidate,
	                                      params->nms_top_k);
	SortedCandidates sorted = { params, emit_split_corners(builder, emit_gather_boxes(builder, boxes, indices)) };
	Value *is_pending = emit_gather_elements(builder, is_candidate, indices, 2);
	Values state = values_new(params->eta < 1 ? MAX_IOU + 1 : IS_SELECTED + 1);

	state.at[IS_PENDING] = is_pending;
	state.at[IS_SELECTED] = emit_fill_like(builder, is_pending, false);
	if (params->eta < 1) {
		state.at[IOU_THRESHOLD] = emit_scalar_like(builder, boxes, params->iou_threshold);
		state.at[MAX_IOU] = emit_fill_like(builder, sorted.corners.low[0], -INFINITY);
	}

	Value *has_candidates = emit_any(builder, is_pending, INTS(0, 1, 2), false);
	Value *limit = params->keep_top_k < 0 ? nullptr : emit_int_scalar(builder, DTYPE_INT64, params->keep_top_k);
	Values final_state = emit_loop(builder, limit, has_candidates, state, emit_nms_iteration, &sorted);
	Value *selected = emit_nonzero(builder, final_state.at[IS_SELECTED]);
	Value *batch_and_class = emit_slice_axis(builder, selected, 1, 0, 2);
	Value *box_indices = emit_unsqueeze(builder, emit_gather_nd(builder, indices, selected), INTS(1));

	return emit_concat(builder, VALUES(batch_and_class, box_indices), 1);
}

typedef struct {
	Value *boxes, *scores;
	const NmsParams *params;
} NmsOperands;

static Values emit_node_branch(Builder *builder, void *context)
{
	const NmsOperands *operands = context;

	return copy_values(VALUES(emit_nms_node(builder, operands->boxes, operands->scores, operands->params)));
}

static Values emit_loop_branch(Builder *builder, void *context)
{
	const NmsOperands *operands = context;

	return copy_values(VALUES(emit_nms_as_loop(builder, operands->boxes, operands->scores, operands->params)));
}

/* NonMaxSuppression differs from Paddle only where a candidate has no area, or has its corners swapped. */
static Value *emit_has_degenerate_candidate(Builder *builder, Value *boxes, Value *scores, double score_threshold)
{
	Values corners = emit_even_split(builder, boxes, 2, 2);
	Value *min_side =
	        emit_reduce(builder, ONNX_REDUCE_MIN, emit_sub(builder, corners.at[1], corners.at[0]), INTS(2), false);
	Value *max_score = emit_reduce(builder, ONNX_REDUCE_MAX, scores, INTS(1), false);
	Value *is_degenerate = emit_less(builder, min_side, emit_scalar_like(builder, boxes, sqrtf(FLT_MIN)));
	Value *is_candidate = emit_greater(builder, max_score, emit_scalar_like(builder, scores, score_threshold));

	return emit_any(builder, emit_and(builder, is_degenerate, is_candidate), INTS(0, 1), false);
}

Value *emit_nms(Builder *builder, Value *boxes, Value *scores, const NmsParams *params)
{
	bool has_constant_threshold = params->eta >= 1 || params->iou_threshold <= 0.5;

	if (get_dtype(boxes) != DTYPE_FLOAT32 || !has_constant_threshold || params->iou_threshold < 0 ||
	    params->iou_threshold > 1 || params->pixel_offset)
		return emit_nms_as_loop(builder, boxes, scores, params);
	/* ONNX would reorder swapped corners. Collapsed to zero area, such a box overlaps no other. */
	if (params->ignores_degenerate_boxes) {
		Value *origins = emit_gather(builder, boxes, emit_ints(builder, INTS(0, 1, 0, 1)), 2);

		return emit_nms_node(builder, emit_max(builder, boxes, origins), scores, params);
	}

	NmsOperands operands = { boxes, scores, params };
	Value *needs_loop = emit_has_degenerate_candidate(builder, boxes, scores, params->score_threshold);

	return emit_if(builder, needs_loop, emit_loop_branch, emit_node_branch, &operands).at[0];
}

Value *emit_sorted_nms(Builder *builder, Value *boxes, Value *is_candidate, NmsParams params)
{
	Value *count = emit_dim(builder, boxes, 1),
	      *scores = emit_cast(builder, emit_sub(builder, count, emit_iota(builder, count)), get_dtype(boxes));

	if (is_candidate)
		scores = emit_mul(builder, scores, emit_cast(builder, is_candidate, get_dtype(boxes)));
	else
		scores = emit_expand(builder, scores, emit_dims(builder, boxes, INTS(0, 1)));
	params.score_threshold = 0.5;
	return emit_nms(builder, boxes, emit_unsqueeze(builder, scores, INTS(1)), &params);
}
