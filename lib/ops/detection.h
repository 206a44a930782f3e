/*
 * Shared by the detection ops. A box is x1, y1, x2, y2, and a list of boxes is grouped by image. With `pixel_offset`,
 * corners are inclusive pixel indices, so each side is 1 longer.
 */
#pragma once

#include "lower/op.h"

/* Refuses all but a float tensor of that rank. Unless `last_dim` is -1, the last dim must equal it. */
Value *get_float_operand(Op *op, const char *name, int rank, Dim last_dim);
/* The number of boxes of each image. It is optional in Paddle, which can use LoD, but required here. */
Value *emit_box_counts(Builder *builder, Op *op, const char *name);
/* The exclusive end index of the boxes of each image. */
Value *emit_image_ends(Builder *builder, Value *counts);
/* The image index of each row of `boxes`. */
Value *emit_image_indices(Builder *builder, Value *boxes, Value *ends);
/* The number of boxes of each image, as int32. */
Value *emit_counts_per_image(Builder *builder, Value *image_indices, Value *batch_size);

/* Boxes as center and size. Each has x and y on its last axis. */
typedef struct {
	Value *center, *size;
} CenterSize;

CenterSize emit_center_size(Builder *builder, Value *boxes, bool pixel_offset);
/* min(width, height), without the last axis. Negative if the corners are swapped. */
Value *emit_min_side(Builder *builder, Value *boxes, bool pixel_offset);
/* center += deltas[:2] * size, and size *= exp(min(deltas[2:], max_log_scale)). `max_log_scale` can be nullptr. */
Value *emit_decoded_boxes(Builder *builder, Value *priors, Value *deltas, Value *max_log_scale, bool pixel_offset);
/* Clips `boxes`, [batch, count, 4], to `image_sizes`, which is [batch, 2] with the height first. */
Value *emit_clipped_boxes(Builder *builder, Value *boxes, Value *image_sizes, bool pixel_offset);
