#include "decompose/iou.h"

BoxCorners emit_split_corners(Builder *builder, Value *boxes)
{
	BoxCorners corners;

	for (int axis = 0; axis < 2; axis++) {
		corners.low[axis] = emit_select(builder, boxes, -1, axis);
		corners.high[axis] = emit_select(builder, boxes, -1, 2 + axis);
	}
	return corners;
}

static Value *emit_signed_area(Builder *builder, BoxCorners box, bool pixel_offset)
{
	Value *width = emit_add_scalar(builder, emit_sub(builder, box.high[0], box.low[0]), pixel_offset);

	return emit_mul(builder, width,
	                emit_add_scalar(builder, emit_sub(builder, box.high[1], box.low[1]), pixel_offset));
}

static Value *emit_ends_before(Builder *builder, BoxCorners first, BoxCorners second)
{
	Value *is_left = emit_less(builder, first.high[0], second.low[0]);

	return emit_or(builder, is_left, emit_less(builder, first.high[1], second.low[1]));
}

Value *emit_area(Builder *builder, BoxCorners box, bool pixel_offset)
{
	Value *area = emit_signed_area(builder, box, pixel_offset), *is_swapped = emit_ends_before(builder, box, box);

	return emit_where(builder, is_swapped, emit_scalar_like(builder, area, 0), area);
}

Value *emit_iou(Builder *builder, BoxCorners first, BoxCorners second, bool pixel_offset)
{
	BoxCorners intersection;

	for (int axis = 0; axis < 2; axis++) {
		intersection.low[axis] = emit_max(builder, first.low[axis], second.low[axis]);
		intersection.high[axis] = emit_min(builder, first.high[axis], second.high[axis]);
	}

	Value *intersection_area = emit_signed_area(builder, intersection, pixel_offset),
	      *area = emit_area(builder, first, pixel_offset);
	Value *iou = emit_div(builder, intersection_area,
	                      emit_sub(builder, emit_add(builder, area, emit_area(builder, second, pixel_offset)),
	                               intersection_area));
	Value *is_before = emit_ends_before(builder, first, second);
	Value *is_disjoint = emit_or(builder, is_before, emit_ends_before(builder, second, first));

	return emit_where(builder, is_disjoint, emit_scalar_like(builder, iou, 0), iou);
}
