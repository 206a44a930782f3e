/* The area and the intersection over union (IoU) of boxes. */
#pragma once

#include "builder/builder.h"

/* The minimum and maximum coordinates of boxes, each as { x, y }. They broadcast against those of other boxes. */
typedef struct {
	Value *low[2], *high[2];
} BoxCorners;

/* Splits and removes the last axis of `boxes`. */
BoxCorners emit_split_corners(Builder *builder, Value *boxes);
/* Zero if the corners are swapped. */
Value *emit_area(Builder *builder, BoxCorners box, bool pixel_offset);
/* As in Paddle, a box whose corners are swapped has zero area, and 0 / 0 is NaN. */
Value *emit_iou(Builder *builder, BoxCorners first, BoxCorners second, bool pixel_offset);
