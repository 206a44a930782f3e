#include "passes/peephole/linear_match.h"

#include <math.h>

constexpr int CHUNK_ELEMENTS = 12 << 10;
constexpr int MAX_BIAS_RATIO = 32;

static bool is_convolution(const Node *node)
{
	return has_opcode(node, ONNX_CONV) || has_opcode(node, ONNX_CONV_TRANSPOSE);
}

static bool match_product(Rewriter *rewriter, const Node *node, LinearLayer *layer)
{
	bool is_gemm = has_opcode(node, ONNX_GEMM);

	if (!has_trait(node, TRAIT_LINEAR_LAYER))
		return false;
	*layer = (LinearLayer){
		node, node->inputs.at[0], node->inputs.at[1], get_input(node, 2), .axis = 1, .groups = 1
	};

	const Type *weight = &layer->weight->type;
	int rank = node->outputs.at[0]->type.rank;

	if (weight->dtype != DTYPE_FLOAT32 || count_elements(weight) < 1 || rank < 1 || layer->x->type.rank != rank ||
	    (is_convolution(node) ? weight->rank != rank : weight->rank != 2))
		return false;
	/* The target would round a bias inside a quantized layer. */
	if (has_bug(rewriter->builder, BUG_INEXACT_QDQ_FUSION) &&
	    has_opcode(layer->weight->producer, ONNX_DEQUANTIZE_LINEAR))
		return false;
	if (is_gemm && (get_int_attr(node, "transA", 0) || get_float_attr(node, "alpha", 1) != 1 ||
	                get_float_attr(node, "beta", 1) != 1))
		return false;
	if (is_convolution(node))
		layer->groups = get_int_attr(node, "group", 1);
	else
		layer->axis = rank - 1;
	layer->is_input_major = !has_opcode(node, ONNX_CONV) && !(is_gemm && get_int_attr(node, "transB", 0));
	if (layer->groups < 1 || weight->dims[0] % layer->groups)
		return false;
	layer->in_channels = layer->is_input_major ? weight->dims[0] : weight->dims[1] * layer->groups;
	layer->out_channels = layer->is_input_major ? weight->dims[1] * layer->groups : weight->dims[0];
	return !layer->bias ||
	       (has_constant_data(layer->bias) && ints_equal(get_dims(&layer->bias->type), INTS(layer->out_channels)));
}

bool match_linear_layer(Rewriter *rewriter, const Node *node, LinearLayer *layer)
{
	AffineOp affine;

	if (!has_opcode(node, ONNX_ADD))
		return match_product(rewriter, node, layer);
	if (!match_affine(node, &affine) ||
	    !match_product(rewriter, get_sole_producer(rewriter, affine.x, ONNX_MATMUL), layer) ||
	    affine.count != layer->out_channels || (affine.count > 1 && affine.axis != layer->axis))
		return false;
	layer->bias = affine.operand;
	return true;
}

static Value *emit_bias_vector(Rewriter *rewriter, Value *bias)
{
	return bias->type.rank == 1 ? bias
	                            : emit_op(rewriter->builder, ONNX_RESHAPE,
	                                      VALUES(bias, emit_ints(rewriter->builder, INTS(-1))), NO_ATTRS);
}

Value *emit_linear_layer(Rewriter *rewriter, const LinearLayer *layer)
{
	const Node *node = layer->node;

	if (!layer->bias)
		return emit_node_copy(rewriter, node, VALUES(layer->x, layer->weight));
	Values inputs = VALUES(layer->x, layer->weight, emit_bias_vector(rewriter, layer->bias));

	if (!has_opcode(node, ONNX_MATMUL))
		return emit_node_copy(rewriter, node, inputs);
	rewriter->builder->scope = node->scope;
	if (layer->x->type.rank == 2)
		return emit_op(rewriter->builder, ONNX_GEMM, inputs, NO_ATTRS);
	return emit_op(rewriter->builder, ONNX_ADD,
	               VALUES(emit_node_copy(rewriter, node, (Values){ inputs.at, 2 }), inputs.at[2]), NO_ATTRS);
}

bool can_scale_weight(Rewriter *rewriter, const LinearLayer *layer)
{
	return has_constant_data(layer->weight) && can_replace_constant(rewriter, layer->weight);
}

/* The index, among the channels of all groups, of the channel that axis 1 selects in weight[row][column]. */
static int64_t get_axis1_channel(const LinearLayer *layer, int64_t row, int64_t column)
{
	const Dim *dims = layer->weight->type.dims;

	return row / (dims[0] / layer->groups) * dims[1] + column;
}

static void scale_weight_channels(Rewriter *rewriter, LinearLayer *layer, const AffineOp *affine,
                                  bool are_input_channels)
{
	Type shape = make_type(DTYPE_FLOAT32, ints_repeat(1, layer->weight->type.rank));
	const double *factors = affine->scale;

	if (affine->count > 1 && are_input_channels == layer->is_input_major) {
		shape.dims[0] = affine->count;
	} else if (affine->count > 1) {
		int64_t rows = layer->groups > 1 ? layer->weight->type.dims[0] : 1,
		        columns = layer->weight->type.dims[1];
		double *expanded = alloc_doubles(rewriter, rows * columns);

		for (int64_t i = 0; i < rows * columns; i++)
			expanded[i] = affine->scale[get_axis1_channel(layer, i / columns, i % columns)];
		shape.dims[0] = rows;
		shape.dims[1] = columns;
		factors = expanded;
	}
	layer->weight =
	        emit_op(rewriter->builder, ONNX_MUL,
	                VALUES(layer->weight, emit_float32_constant(rewriter, get_dims(&shape), factors)), NO_ATTRS);
}

static double *load_bias(Rewriter *rewriter, const LinearLayer *layer)
{
	return layer->bias ? load_as_doubles(rewriter, layer->bias) : alloc_doubles(rewriter, layer->out_channels);
}

bool may_amplify_bias(Rewriter *rewriter, const LinearLayer *layer, const AffineOp *affine)
{
	const double *bias = layer->bias && affine->scale ? load_as_doubles(rewriter, layer->bias) : nullptr;

	for (int64_t i = 0; bias && i < layer->out_channels; i++)
		if (fabs(get_scale(affine, i)) > 1 && fabs(bias[i] * get_scale(affine, i)) > MAX_CANCELLED_MAGNITUDE)
			return true;
	return false;
}

void fuse_output_affine(Rewriter *rewriter, LinearLayer *layer, const AffineOp *affine)
{
	if (layer->bias || affine->shift) {
		double *bias = load_bias(rewriter, layer);

		for (int64_t i = 0; i < layer->out_channels; i++)
			bias[i] = bias[i] * get_scale(affine, i) + get_shift(affine, i);
		layer->bias = emit_float32_constant(rewriter, INTS(layer->out_channels), bias);
	}
	if (affine->scale)
		scale_weight_channels(rewriter, layer, affine, false);
}

void fuse_input_scale(Rewriter *rewriter, LinearLayer *layer, const AffineOp *affine)
{
	scale_weight_channels(rewriter, layer, affine, true);
}

typedef struct {
	double values, squares;
} WeightSums;

static WeightSums sum_weights(const float *elements, int64_t count)
{
	constexpr int LANES = 4; /* independent partial sums, which the compiler vectorizes */
	float values[LANES] = {}, squares[LANES] = {};
	WeightSums sums = {};
	int64_t i = 0;

	for (; i + LANES <= count; i += LANES) {
		for (int lane = 0; lane < LANES; lane++) {
			values[lane] += elements[i + lane];
			squares[lane] += elements[i + lane] * elements[i + lane];
		}
	}
	for (; i < count; i++)
		sums = (WeightSums){ sums.values + elements[i], sums.squares + elements[i] * elements[i] };
	for (int lane = 0; lane < LANES; lane++)
		sums = (WeightSums){ sums.values + values[lane], sums.squares + squares[lane] };
	return sums;
}

/* Adds the products of one weight row and the shift to `bias`, and their squares to `squares`. */
static void accumulate_shifted_row(const LinearLayer *layer, const AffineOp *affine, int64_t row, const float *weights,
                                   double *bias, double *squares)
{
	int64_t columns = layer->weight->type.dims[1], first_channel = get_axis1_channel(layer, row, 0);
	int64_t kernel_size = count_elements(&layer->weight->type) / layer->weight->type.dims[0] / columns;

	if (layer->is_input_major) {
		for (int64_t column = 0; column < columns; column++) {
			double term = weights[column] * get_shift(affine, row);

			bias[column] += term;
			squares[column] += term * term;
		}
		return;
	}
	if (affine->count == 1) {
		kernel_size *= columns;
		columns = 1;
	}
	for (int64_t column = 0; column < columns; column++) {
		WeightSums sums = sum_weights(weights + column * kernel_size, kernel_size);
		double shift = get_shift(affine, first_channel + column);

		bias[row] += sums.values * shift;
		squares[row] += sums.squares * shift * shift;
	}
}

bool try_fuse_input_shift(Rewriter *rewriter, LinearLayer *layer, const AffineOp *affine)
{
	const Value *weight = layer->weight;
	int64_t rows = weight->type.dims[0], row_size = count_elements(&weight->type) / rows;
	bool is_in_file = weight->weight && !weight->weight->lazy_value;
	int64_t chunk_rows = is_in_file ? max_int(CHUNK_ELEMENTS / row_size, 1) : rows;
	int64_t file_offset = is_in_file ? locate_weight(&rewriter->weights, weight) : 0;
	float *elements = is_in_file ? arena_alloc(&rewriter->scratch, (size_t)(chunk_rows * row_size), sizeof(float))
	                             : load_constant_data(rewriter, weight)->data;
	double *bias = load_bias(rewriter, layer), *squares = alloc_doubles(rewriter, layer->out_channels);
	double *limits = alloc_doubles(rewriter, layer->out_channels);
	double inherited_limit = has_accumulation_error(affine->x) ? MAX_CANCELLED_MAGNITUDE : 0;

	/* If the shifted input is near 0, the fused terms cancel. Their error must not exceed an existing error. */
	for (int64_t i = 0; i < layer->out_channels; i++)
		limits[i] = fmax(MAX_BIAS_RATIO * fabs(bias[i]), inherited_limit);
	for (int64_t row = 0; row < rows; row++) {
		if (is_in_file && row % chunk_rows == 0)
			read_weight(&rewriter->weights, weight, file_offset, row * row_size,
			            min_int(chunk_rows, rows - row) * row_size, elements);
		accumulate_shifted_row(layer, affine, row, elements + row % chunk_rows * row_size, bias, squares);
	}
	for (int64_t i = 0; i < layer->out_channels; i++)
		if (!isfinite((float)bias[i]) || !(sqrt(squares[i]) <= limits[i]))
			return false;
	layer->bias = emit_float32_constant(rewriter, INTS(layer->out_channels), bias);
	return true;
}
