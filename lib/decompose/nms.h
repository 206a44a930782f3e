/* Non-maximum suppression, on boxes of [batch, count, 4] with scores of [batch, classes, count]. */
#pragma once

#include "decompose/iou.h"

typedef struct {
	double score_threshold;        /* a candidate has a higher score */
	int64_t nms_top_k;             /* the maximum number of candidates per class; negative for no limit */
	int64_t keep_top_k;            /* the same for selected boxes */
	double iou_threshold;          /* a box whose IoU with a selected box is higher is suppressed */
	double eta;                    /* if below 1, multiplies an IoU threshold above 0.5 after each selected box */
	bool pixel_offset;             /* coordinates are inclusive pixel indices, so each side is 1 longer */
	bool ignores_degenerate_boxes; /* a float32 box with zero area overlaps no other */
} NmsParams;

/* The columns of the result of emit_nms(). */
enum { NMS_IMAGE, NMS_CLASS, NMS_BOX };

/* One row [batch, class, box index] per selected box, sorted by batch, class and descending score. */
Value *emit_nms(Builder *builder, Value *boxes, Value *scores, const NmsParams *params);
/*
 * As emit_nms(), for one class whose `boxes` are sorted by descending score. `is_candidate`, of [batch, count], can be
 * nullptr. The score threshold of `params` is ignored.
 */
Value *emit_sorted_nms(Builder *builder, Value *boxes, Value *is_candidate, NmsParams params);

/*
 * For each class, the indices of at most `limit` candidates by descending score, padded with other indices to the same
 * length.
 */
Value *emit_sort_candidates(Builder *builder, Value *scores, Value *is_candidate, int64_t limit);
/* The indices that sort `keys`, a vector of distinct integers below 2^53. */
Value *emit_argsort(Builder *builder, Value *keys);
/* The indices that sort rows by image, and then by descending score. */
Value *emit_argsort_by_image(Builder *builder, Value *images, Value *scores);
/* emit_top_k() of the last axis, with at most `limit` elements. */
Values emit_top_scores(Builder *builder, Value *scores, int64_t limit);
/* boxes[i, indices[i]] for each batch index i. */
Value *emit_gather_boxes(Builder *builder, Value *boxes, Value *indices);
