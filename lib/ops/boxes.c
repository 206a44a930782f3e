/* Ops that generate anchor boxes, or encode, decode and clip boxes. */
#include "ops/detection.h"

#include <math.h>

constexpr int MAX_BOX_SHAPES = 256; /* per list of sizes or aspect ratios; a cell has one box per combination */

/* The (column, row) of each cell of the feature map `x`, as [height, width, 2]. */
static Value *emit_cell_coordinates(Builder *builder, Value *x)
{
	Value *columns =
	        emit_align_to_axis(builder, emit_typed_iota(builder, emit_dim(builder, x, 3), get_dtype(x)), 1, 3);
	Value *rows =
	        emit_align_to_axis(builder, emit_typed_iota(builder, emit_dim(builder, x, 2), get_dtype(x)), 0, 3);

	columns = emit_mul(builder, columns, emit_floats(builder, get_dtype(x), FLOATS(1, 0)));
	return emit_add(builder, columns, emit_mul(builder, rows, emit_floats(builder, get_dtype(x), FLOATS(0, 1))));
}

static Value *emit_width_height(Builder *builder, Value *x, DType dtype)
{
	return emit_cast(builder, emit_dims(builder, x, INTS(3, 2)), dtype);
}

/* (x, y) -> (x, y, x, y) on the last axis. */
static Value *emit_repeated_xy(Builder *builder, Value *points)
{
	return emit_concat(builder, VALUES(points, points), -1);
}

/* [batch, anchor_count * depth, height, width] -> [batch, anchor_count, height * width, depth]. */
static Value *emit_per_anchor_layout(Builder *builder, Value *x, int64_t anchor_count, int64_t depth)
{
	Value *cell_count = emit_dim_product(builder, x, 2, 4);

	x = emit_onnx_reshape(builder, x,
	                      CONCAT_VECTORS(builder, emit_ints(builder, INTS(0, anchor_count, depth)), cell_count));
	return emit_transpose(builder, x, INTS(0, 1, 3, 2));
}

/*
 * center = (sigmoid(xy_logits) * scale_xy + (1 - scale_xy) / 2 + cell) * cell_size, and size = exp(log_scales) *
 * anchors * cell_size / downsample_ratio.
 */
static Value *emit_yolo_boxes(Builder *builder, Op *op, Value *x, Value *xy_logits, Value *log_scales, Value *anchors)
{
	double scale_xy = (float)get_float_arg(op, "scale_x_y");
	Value *image_sizes = emit_cast(builder, get_operand(op, "img_size"), get_dtype(x));
	Value *image_size = emit_unsqueeze(
	        builder, emit_gather(builder, image_sizes, emit_ints(builder, INTS(1, 0)), 1), INTS(1, 2));
	Value *cell_size = emit_div(builder, image_size, emit_width_height(builder, x, get_dtype(x)));
	Value *origins = emit_add_scalar(builder, emit_flatten_axes(builder, emit_cell_coordinates(builder, x), 0, 2),
	                                 (1 - scale_xy) / 2);
	Value *offsets = emit_mul_scalar(builder, ONNX(builder, ONNX_SIGMOID, xy_logits), scale_xy);
	Value *center = emit_mul(builder, emit_add(builder, offsets, origins), cell_size);
	Value *half_size =
	        emit_mul(builder, emit_mul_scalar(builder, anchors, 0.5 / (double)get_int_arg(op, "downsample_ratio")),
	                 cell_size);

	half_size = emit_mul(builder, ONNX(builder, ONNX_EXP, log_scales), half_size);

	Value *min_corner = emit_sub(builder, center, half_size), *max_corner = emit_add(builder, center, half_size);

	if (get_bool_arg(op, "clip_bbox")) {
		min_corner = ONNX(builder, ONNX_RELU, min_corner);
		max_corner = emit_min(builder, max_corner, emit_add_scalar(builder, image_size, -1));
	}
	return emit_concat(builder, VALUES(min_corner, max_corner), 3);
}

/*
 * Each anchor has the channels x, y, width, height, confidence and the class scores. Boxes and scores are 0 below
 * conf_thresh.
 */
static Value *lower_yolo_box(Builder *builder, Op *op)
{
	Value *x = get_float_operand(op, "x", 4, -1);
	Ints anchor_sizes = get_ints_arg(op, "anchors");
	int64_t anchor_count = anchor_sizes.count / 2, class_count = get_int_arg(op, "class_num");
	int64_t iou_channel_count = get_bool_arg(op, "iou_aware") ? anchor_count : 0; /* the first channels */
	double iou_weight = (float)get_float_arg(op, "iou_aware_factor");

	if (!anchor_count || anchor_sizes.count % 2 || class_count < 1 || class_count > INT32_MAX)
		refuse_op("anchors must hold pairs of width and height, and class_num must be positive");

	Value *anchors = emit_reshape(builder, emit_cast(builder, emit_ints(builder, anchor_sizes), get_dtype(x)),
	                              emit_ints(builder, INTS(anchor_count, 1, 2)));
	Value *predictions = emit_per_anchor_layout(
	        builder, iou_channel_count ? emit_slice_axis(builder, x, 1, iou_channel_count, INT64_MAX) : x,
	        anchor_count, 5 + class_count);
	Values parts = emit_split(builder, predictions, 3, emit_ints(builder, INTS(2, 2, 1, class_count)));
	Value *confidence = ONNX(builder, ONNX_SIGMOID, parts.at[2]), *zero = emit_scalar_like(builder, x, 0);

	if (iou_channel_count) {
		Value *iou_channels = emit_slice_axis(builder, x, 1, 0, iou_channel_count);
		Value *iou =
		        ONNX(builder, ONNX_SIGMOID, emit_per_anchor_layout(builder, iou_channels, anchor_count, 1));

		confidence = ONNX(builder, ONNX_POW, confidence, emit_scalar_like(builder, x, 1 - iou_weight));
		confidence = emit_mul(builder, confidence,
		                      ONNX(builder, ONNX_POW, iou, emit_scalar_like(builder, x, iou_weight)));
	}

	Value *is_below_threshold =
	        emit_less(builder, confidence, emit_scalar_like(builder, x, (float)get_float_arg(op, "conf_thresh")));
	Value *scores = ONNX(builder, ONNX_SIGMOID, parts.at[3]);

	set_result(op, 1,
	           emit_flatten_axes(
	                   builder,
	                   emit_mul(builder, scores, emit_where(builder, is_below_threshold, zero, confidence)), 1, 3));

	Value *boxes = emit_yolo_boxes(builder, op, x, parts.at[0], parts.at[1], anchors);

	return emit_flatten_axes(builder, emit_where(builder, is_below_threshold, zero, boxes), 1, 3);
}

static Floats get_box_shapes_arg(Op *op, const char *name)
{
	Floats list = get_floats_arg(op, name);

	if (list.count > MAX_BOX_SHAPES)
		refuse_op("%s has %d elements, but the limit is %d", name, list.count, MAX_BOX_SHAPES);
	return list;
}

/* Appends x1, y1, x2, y2 of a box whose center is the origin. */
static void append_centered_box(double **corners, double width, double height)
{
	for (int i = 0; i < 4; i++)
		arrput(*corners, (i % 2 ? height : width) * (i < 2 ? -0.5 : 0.5));
}

/* Moves each box of `corners` to each of `centers`, which is [height, width, 2]. */
static Value *emit_centered_boxes(Builder *builder, Value *centers, double *corners)
{
	Value *shapes = emit_floats(builder, get_dtype(centers), (Floats){ corners, (int)arrlen(corners) });

	if (!corners)
		refuse_op("the list of box sizes or aspect ratios is empty");
	shapes = emit_reshape(builder, shapes, emit_ints(builder, INTS(-1, 4)));
	return emit_add(builder, emit_unsqueeze(builder, emit_repeated_xy(builder, centers), INTS(2)), shapes);
}

/* Sets result 1, and returns `boxes`. */
static Value *set_variances_result(Builder *builder, Op *op, Value *boxes)
{
	Floats variances = get_floats_arg(op, "variances");

	if (variances.count != 4)
		refuse_op("variances has %d elements, expected 4", variances.count);
	if (is_result_used(op, 1))
		set_result(op, 1,
		           emit_expand(builder, emit_floats(builder, get_dtype(boxes), variances),
		                       emit_shape(builder, boxes)));
	return boxes;
}

/* Returns 1, then each distinct aspect ratio. With `flip`, each is followed by its inverse. */
static double *get_distinct_ratios(Op *op)
{
	Floats aspect_ratios = get_box_shapes_arg(op, "aspect_ratios");
	bool adds_inverses = get_bool_arg(op, "flip");
	double *ratios = nullptr;

	arrput(ratios, 1);
	for (int i = 0; i < aspect_ratios.count; i++) {
		bool is_new = true;

		for_each(ratio, ratios)
			is_new &= fabs(*ratio - aspect_ratios.at[i]) >= 1e-6;
		if (is_new)
			arrput(ratios, aspect_ratios.at[i]);
		if (is_new && adds_inverses)
			arrput(ratios, 1 / aspect_ratios.at[i]);
	}
	return ratios;
}

/* For each min_size: one box per aspect ratio, and a square with side sqrt(min_size * max_size). */
static double *compute_prior_corners(Op *op)
{
	Floats min_sizes = get_box_shapes_arg(op, "min_sizes"), max_sizes = get_box_shapes_arg(op, "max_sizes");
	double *ratios = get_distinct_ratios(op), *corners = nullptr;
	int max_box_index = get_bool_arg(op, "min_max_aspect_ratios_order") ? 0 : (int)arrlen(ratios) - 1;

	if (max_sizes.count && max_sizes.count != min_sizes.count)
		refuse_op("max_sizes has %d elements, but min_sizes has %d", max_sizes.count, min_sizes.count);
	for (int i = 0; i < min_sizes.count; i++) {
		for (int j = 0; j < arrlen(ratios); j++) {
			append_centered_box(&corners, min_sizes.at[i] * sqrt(ratios[j]),
			                    min_sizes.at[i] / sqrt(ratios[j]));
			if (max_sizes.count && j == max_box_index)
				append_centered_box(&corners, sqrt(min_sizes.at[i] * max_sizes.at[i]),
				                    sqrt(min_sizes.at[i] * max_sizes.at[i]));
		}
	}
	return corners;
}

/* SSD priors with center = (cell + offset) * step, divided by the image size. */
static Value *lower_prior_box(Builder *builder, Op *op)
{
	Value *x = get_float_operand(op, "input", 4, -1);
	Value *image_size = emit_width_height(builder, get_operand(op, "image"), get_dtype(x));
	double step_w = get_float_arg(op, "step_w"), step_h = get_float_arg(op, "step_h");
	Value *steps = step_w != 0 && step_h != 0
	                       ? emit_floats(builder, get_dtype(x), FLOATS(step_w, step_h))
	                       : emit_div(builder, image_size, emit_width_height(builder, x, get_dtype(x)));
	Value *centers = emit_mul(
	        builder, emit_add_scalar(builder, emit_cell_coordinates(builder, x), get_float_arg(op, "offset")),
	        steps);
	Value *boxes = emit_centered_boxes(builder, centers, compute_prior_corners(op));

	boxes = emit_div(builder, boxes, emit_repeated_xy(builder, image_size));
	if (get_bool_arg(op, "clip"))
		boxes = emit_clip(builder, boxes, emit_scalar_like(builder, x, 0), emit_scalar_like(builder, x, 1));
	return set_variances_result(builder, op, boxes);
}

/* The base anchor has the area of a cell and integer sides, and is then scaled. Corners are inclusive pixel indices. */
static Value *lower_anchor_generator(Builder *builder, Op *op)
{
	Value *x = get_float_operand(op, "input", 4, -1);
	Floats sizes = get_box_shapes_arg(op, "anchor_sizes"), ratios = get_box_shapes_arg(op, "aspect_ratios");
	Floats stride = get_floats_arg(op, "stride");
	double *corners = nullptr;

	if (stride.count != 2)
		refuse_op("stride has %d elements, expected 2", stride.count);
	for (int i = 0; i < ratios.count; i++) {
		double width = round(sqrt(stride.at[0] * stride.at[1] / ratios.at[i])), height = width * ratios.at[i];

		height = round(get_dtype(x) == DTYPE_FLOAT32 ? (float)height : height);
		for (int j = 0; j < sizes.count; j++)
			append_centered_box(&corners, sizes.at[j] / stride.at[0] * width - 1,
			                    sizes.at[j] / stride.at[1] * height - 1);
	}

	Value *steps = emit_floats(builder, get_dtype(x), stride);
	Value *first_center =
	        emit_mul_scalar(builder, emit_add_scalar(builder, steps, -1), get_float_arg(op, "offset"));
	Value *centers = emit_add(builder, emit_mul(builder, emit_cell_coordinates(builder, x), steps), first_center);

	return set_variances_result(builder, op, emit_centered_boxes(builder, centers, corners));
}

/*
 * Encodes each target against each prior. Paddle applies `pixel_offset` to the center of a prior, but not of a target.
 */
static Value *emit_encoded_boxes(Builder *builder, Value *priors, Value *targets, bool pixel_offset)
{
	CenterSize prior = emit_center_size(builder, priors, pixel_offset);
	CenterSize target = emit_center_size(builder, emit_unsqueeze(builder, targets, INTS(1)), false);
	Value *shift = emit_div(builder, emit_sub(builder, target.center, prior.center), prior.size);
	Value *scale = emit_div(builder, emit_add_scalar(builder, target.size, pixel_offset), prior.size);

	return emit_concat(builder, VALUES(shift, ONNX(builder, ONNX_LOG, emit_abs(builder, scale))), 2);
}

static Value *lower_box_coder(Builder *builder, Op *op)
{
	Value *priors = get_float_operand(op, "prior_box", 2, 4), *variances = get_operand(op, "prior_box_var");
	Floats variance_attr = get_floats_arg(op, "variance");
	bool pixel_offset = !get_bool_arg(op, "box_normalized"), has_prior_per_row = get_int_arg(op, "axis");

	if (!variances)
		variances = variance_attr.count ? emit_floats(builder, get_dtype(priors), variance_attr)
		                                : emit_scalar_like(builder, priors, 1);
	if (get_enum_arg(op, "code_type", "decode_center_size encode_center_size")) {
		Value *targets = get_float_operand(op, "target_box", 2, 4);

		return emit_div(builder, emit_encoded_boxes(builder, priors, targets, pixel_offset), variances);
	}
	if (variance_attr.count && get_dtype(priors) == DTYPE_FLOAT64)
		refuse_op("Paddle misreads a list of variances when it decodes float64; pass them as a tensor");
	if (has_prior_per_row) {
		priors = emit_unsqueeze(builder, priors, INTS(1));
		variances = get_rank(variances) == 2 ? emit_unsqueeze(builder, variances, INTS(1)) : variances;
	}

	Value *deltas = emit_mul(builder, get_float_operand(op, "target_box", 3, 4), variances);

	return emit_decoded_boxes(builder, priors, deltas, nullptr, pixel_offset);
}

/* A row of im_info is the height, width and scale factor of a scaled image. */
static Value *lower_box_clip(Builder *builder, Op *op)
{
	Value *boxes = get_operand(op, "input"), *im_info = get_float_operand(op, "im_info", 2, 3);
	Values parts = emit_split(builder, im_info, 1, emit_ints(builder, INTS(2, 1)));

	if (get_dim(im_info, 0) != 1)
		refuse_op("a batch needs LoD to assign boxes to images, and ONNX has no LoD; export with batch size 1");

	Value *sizes = emit_round_away_from_zero(builder, emit_div(builder, parts.at[0], parts.at[1]));
	Value *clipped = emit_clipped_boxes(builder, emit_reshape(builder, boxes, emit_ints(builder, INTS(1, -1, 4))),
	                                    sizes, true);

	return emit_reshape(builder, clipped, emit_shape(builder, boxes));
}

const PaddleOpDef boxes_ops[] = {
	{ "anchor_generator", "input", .lower = lower_anchor_generator },
	{ "box_clip", "input im_info", .lower = lower_box_clip,
	  .note = "The batch size must be 1, because ONNX has no LoD." },
	{ "box_coder", "prior_box prior_box_var? target_box", .lower = lower_box_coder,
	  .note = "Decoding float64 with a list of variances is refused, because Paddle misreads the list." },
	{ "prior_box", "input image", .lower = lower_prior_box },
	{ "yolo_box", "x img_size", .lower = lower_yolo_box },
	{},
};
