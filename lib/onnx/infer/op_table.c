/* The rules of each standard op. onnx/ir/schema.h checks its arity and its attributes. */
#include "onnx/infer/rules.h"

#include <math.h>

static double compute_reciprocal(double x)
{
	return 1 / x;
}

static double compute_sigmoid(double x)
{
	return 1 / (1 + exp(-x));
}

static double compute_is_nan(double x)
{
	return isnan(x);
}

#define FUNCTION(name) .infer = infer_identity, evaluate_function, .function = (name)
#define UNARY(name) .infer = infer_identity, evaluate_unary, propagate_arithmetic, .operation = (name)
#define BINARY(name) .infer = infer_broadcast, evaluate_variadic, propagate_arithmetic, .operation = (name)
#define COMPARISON(name) .infer = infer_comparison, evaluate_variadic, propagate_comparison, .operation = (name)

static const OnnxOpDef op_definitions[OPCODE_END] = {
	/* Unary elementwise ops */
	[ONNX_ABS] = { UNARY(OP_ABS) },
	[ONNX_BITWISE_NOT] = { UNARY(OP_NOT) },
	[ONNX_NEG] = { UNARY(OP_NEG) },
	[ONNX_NOT] = { UNARY(OP_IS_ZERO) },
	[ONNX_RELU] = { UNARY(OP_RELU) },
	[ONNX_SIGN] = { UNARY(OP_SIGN) },
	[ONNX_ACOS] = { FUNCTION(acos) },
	[ONNX_ACOSH] = { FUNCTION(acosh) },
	[ONNX_ASIN] = { FUNCTION(asin) },
	[ONNX_ASINH] = { FUNCTION(asinh) },
	[ONNX_ATAN] = { FUNCTION(atan) },
	[ONNX_ATANH] = { FUNCTION(atanh) },
	[ONNX_CEIL] = { FUNCTION(ceil) },
	[ONNX_COS] = { FUNCTION(cos) },
	[ONNX_COSH] = { FUNCTION(cosh) },
	[ONNX_ERF] = { FUNCTION(erf) },
	[ONNX_EXP] = { FUNCTION(exp) },
	[ONNX_FLOOR] = { FUNCTION(floor) },
	[ONNX_LOG] = { FUNCTION(log) },
	[ONNX_RECIPROCAL] = { FUNCTION(compute_reciprocal) },
	[ONNX_ROUND] = { FUNCTION(nearbyint) },
	[ONNX_SIGMOID] = { FUNCTION(compute_sigmoid) },
	[ONNX_SIN] = { FUNCTION(sin) },
	[ONNX_SINH] = { FUNCTION(sinh) },
	[ONNX_SQRT] = { FUNCTION(sqrt) },
	[ONNX_TAN] = { FUNCTION(tan) },
	[ONNX_TANH] = { FUNCTION(tanh) },
	[ONNX_CELU] = { .infer = infer_identity },
	[ONNX_ELU] = { .infer = infer_identity },
	[ONNX_GELU] = { .infer = infer_identity },
	[ONNX_HARD_SIGMOID] = { .infer = infer_identity },
	[ONNX_HARD_SWISH] = { .infer = infer_identity },
	[ONNX_LEAKY_RELU] = { .infer = infer_identity },
	[ONNX_MISH] = { .infer = infer_identity },
	[ONNX_SELU] = { .infer = infer_identity },
	[ONNX_SHRINK] = { .infer = infer_identity },
	[ONNX_SOFTPLUS] = { .infer = infer_identity },
	[ONNX_SOFTSIGN] = { .infer = infer_identity },
	[ONNX_SWISH] = { .infer = infer_identity },
	[ONNX_THRESHOLDED_RELU] = { .infer = infer_identity },
	[ONNX_IS_INF] = { .infer = infer_predicate },
	[ONNX_IS_NAN] = { .infer = infer_predicate, evaluate_function, .function = compute_is_nan },
	[ONNX_BIT_CAST] = { .infer = infer_cast },
	[ONNX_CAST] = { .infer = infer_cast, evaluate_cast, propagate_cast },
	[ONNX_CAST_LIKE] = { .infer = infer_cast_like, evaluate_cast, propagate_cast },
	[ONNX_CLIP] = { .infer = infer_clip, evaluate_clip },
	[ONNX_DROPOUT] = { .infer = infer_dropout },

	/* Binary and variadic elementwise ops */
	[ONNX_ADD] = { BINARY(OP_ADD) },
	[ONNX_AND] = { BINARY(OP_AND) },
	[ONNX_BITWISE_AND] = { BINARY(OP_AND) },
	[ONNX_BITWISE_OR] = { BINARY(OP_OR) },
	[ONNX_BITWISE_XOR] = { BINARY(OP_XOR) },
	[ONNX_DIV] = { BINARY(OP_DIV) },
	[ONNX_MOD] = { BINARY(OP_MOD) },
	[ONNX_MUL] = { BINARY(OP_MUL) },
	[ONNX_OR] = { BINARY(OP_OR) },
	[ONNX_SUB] = { BINARY(OP_SUB) },
	[ONNX_XOR] = { BINARY(OP_XOR) },
	[ONNX_MAX] = { BINARY(OP_MAX) },
	[ONNX_MIN] = { BINARY(OP_MIN) },
	[ONNX_SUM] = { BINARY(OP_ADD) },
	[ONNX_EQUAL] = { COMPARISON(OP_EQ) },
	[ONNX_GREATER] = { COMPARISON(OP_GT) },
	[ONNX_GREATER_OR_EQUAL] = { COMPARISON(OP_GE) },
	[ONNX_LESS] = { COMPARISON(OP_LT) },
	[ONNX_LESS_OR_EQUAL] = { COMPARISON(OP_LE) },
	[ONNX_BIT_SHIFT] = { .infer = infer_broadcast },
	[ONNX_MEAN] = { .infer = infer_broadcast, evaluate_mean, .operation = OP_ADD },
	[ONNX_POW] = { .infer = infer_power, evaluate_variadic, .operation = OP_POW },
	[ONNX_PRELU] = { .infer = infer_broadcast },
	[ONNX_WHERE] = { .infer = infer_where, evaluate_where, propagate_where },

	/* Reductions, scans and normalizations along axes */
	[ONNX_REDUCE_L1] = { .infer = infer_reduce },
	[ONNX_REDUCE_L2] = { .infer = infer_reduce },
	[ONNX_REDUCE_LOG_SUM] = { .infer = infer_reduce },
	[ONNX_REDUCE_LOG_SUM_EXP] = { .infer = infer_reduce },
	[ONNX_REDUCE_MAX] = { .infer = infer_reduce, evaluate_reduce, propagate_reduce, .operation = OP_MAX },
	[ONNX_REDUCE_MEAN] = { .infer = infer_reduce, evaluate_reduce_mean, .operation = OP_ADD },
	[ONNX_REDUCE_MIN] = { .infer = infer_reduce, evaluate_reduce, propagate_reduce, .operation = OP_MIN },
	[ONNX_REDUCE_PROD] = { .infer = infer_reduce, evaluate_reduce, propagate_reduce, .operation = OP_MUL },
	[ONNX_REDUCE_SUM] = { .infer = infer_reduce, evaluate_reduce, propagate_reduce, .operation = OP_ADD },
	[ONNX_REDUCE_SUM_SQUARE] = { .infer = infer_reduce },
	[ONNX_ARG_MAX] = { .infer = infer_arg_reduce, evaluate_arg_reduce, .operation = OP_GT },
	[ONNX_ARG_MIN] = { .infer = infer_arg_reduce, evaluate_arg_reduce, .operation = OP_LT },
	[ONNX_CUM_PROD] = { .infer = infer_cumulative, evaluate_cumulative, .operation = OP_MUL },
	[ONNX_CUM_SUM] = { .infer = infer_cumulative, evaluate_cumulative, .operation = OP_ADD },
	[ONNX_HARDMAX] = { .infer = infer_along_axis },
	[ONNX_LOG_SOFTMAX] = { .infer = infer_along_axis },
	[ONNX_LP_NORMALIZATION] = { .infer = infer_along_axis },
	[ONNX_SOFTMAX] = { .infer = infer_along_axis },

	/* Linear algebra and quantization */
	[ONNX_DET] = { .infer = infer_det },
	[ONNX_DFT] = { .infer = infer_dft },
	[ONNX_EINSUM] = { .infer = infer_einsum },
	[ONNX_GEMM] = { .infer = infer_gemm },
	[ONNX_MATMUL] = { .infer = infer_matmul, evaluate_matmul },
	[ONNX_MATMUL_INTEGER] = { .infer = infer_integer_matmul },
	[ONNX_DEQUANTIZE_LINEAR] = { .infer = infer_dequantize },
	[ONNX_DYNAMIC_QUANTIZE_LINEAR] = { .infer = infer_dynamic_quantize },
	[ONNX_QUANTIZE_LINEAR] = { .infer = infer_quantize },

	/* Layout */
	[ONNX_CONCAT] = { .infer = infer_concat, evaluate_concat, propagate_concat },
	[ONNX_DEPTH_TO_SPACE] = { .infer = infer_depth_to_space },
	[ONNX_EXPAND] = { .infer = infer_expand, evaluate_expand, propagate_data_movement },
	[ONNX_FLATTEN] = { .infer = infer_flatten, evaluate_reshape, propagate_data_movement },
	[ONNX_IDENTITY] = { .infer = infer_identity, evaluate_reshape, propagate_data_movement },
	[ONNX_PAD] = { .infer = infer_pad, evaluate_pad },
	[ONNX_RESHAPE] = { .infer = infer_reshape, evaluate_reshape, propagate_data_movement },
	[ONNX_REVERSE_SEQUENCE] = { .infer = infer_identity },
	[ONNX_SHAPE] = { .infer = infer_shape, .propagate = propagate_shape },
	[ONNX_SIZE] = { .infer = infer_size, .propagate = propagate_size },
	[ONNX_SPACE_TO_DEPTH] = { .infer = infer_space_to_depth },
	[ONNX_SPLIT] = { .infer = infer_split, evaluate_split, propagate_data_movement },
	[ONNX_SQUEEZE] = { .infer = infer_squeeze, evaluate_reshape, propagate_data_movement },
	[ONNX_TILE] = { .infer = infer_tile, evaluate_tile, propagate_data_movement },
	[ONNX_TRANSPOSE] = { .infer = infer_transpose, evaluate_transpose, propagate_data_movement },
	[ONNX_TRILU] = { .infer = infer_trilu, evaluate_trilu },
	[ONNX_UNSQUEEZE] = { .infer = infer_unsqueeze, evaluate_reshape, propagate_data_movement },

	/* Indexing and selection */
	[ONNX_COMPRESS] = { .infer = infer_compress, evaluate_compress },
	[ONNX_GATHER] = { .infer = infer_gather, evaluate_gather, propagate_data_movement },
	[ONNX_GATHER_ELEMENTS] = { .infer = infer_gather_elements, evaluate_gather_elements, propagate_data_movement },
	[ONNX_GATHER_ND] = { .infer = infer_gather_nd, evaluate_gather_nd, propagate_data_movement },
	[ONNX_NON_MAX_SUPPRESSION] = { .infer = infer_nms },
	[ONNX_NON_ZERO] = { .infer = infer_non_zero, evaluate_non_zero },
	[ONNX_ONE_HOT] = { .infer = infer_one_hot, evaluate_one_hot },
	[ONNX_SCATTER] = { .infer = infer_scatter_elements, evaluate_scatter_elements },
	[ONNX_SCATTER_ELEMENTS] = { .infer = infer_scatter_elements, evaluate_scatter_elements },
	[ONNX_SCATTER_ND] = { .infer = infer_scatter_nd, evaluate_scatter_nd },
	[ONNX_SLICE] = { .infer = infer_slice, evaluate_slice, propagate_data_movement },
	[ONNX_TENSOR_SCATTER] = { .infer = infer_identity },
	[ONNX_TOP_K] = { .infer = infer_top_k, evaluate_top_k },
	[ONNX_UNIQUE] = { .infer = infer_unique },

	/* Generators */
	[ONNX_CONSTANT] = { .infer = infer_constant, .propagate = propagate_constant },
	[ONNX_CONSTANT_OF_SHAPE] = { .infer = infer_constant_of_shape, evaluate_constant_of_shape },
	[ONNX_EYE_LIKE] = { .infer = infer_eye_like, evaluate_eye_like },
	[ONNX_RANGE] = { .infer = infer_range, evaluate_range },
	[ONNX_BERNOULLI] = { .infer = infer_random_like },
	[ONNX_MULTINOMIAL] = { .infer = infer_multinomial },
	[ONNX_RANDOM_NORMAL] = { .infer = infer_random },
	[ONNX_RANDOM_NORMAL_LIKE] = { .infer = infer_random_like },
	[ONNX_RANDOM_UNIFORM] = { .infer = infer_random },
	[ONNX_RANDOM_UNIFORM_LIKE] = { .infer = infer_random_like },

	/* Sliding windows */
	[ONNX_AVERAGE_POOL] = { .infer = infer_pool },
	[ONNX_COL2IM] = { .infer = infer_col2im },
	[ONNX_CONV] = { .infer = infer_conv },
	[ONNX_CONV_INTEGER] = { .infer = infer_integer_conv },
	[ONNX_CONV_TRANSPOSE] = { .infer = infer_conv_transpose },
	[ONNX_DEFORM_CONV] = { .infer = infer_conv },
	[ONNX_GLOBAL_AVERAGE_POOL] = { .infer = infer_global_pool },
	[ONNX_GLOBAL_LP_POOL] = { .infer = infer_global_pool },
	[ONNX_GLOBAL_MAX_POOL] = { .infer = infer_global_pool },
	[ONNX_LP_POOL] = { .infer = infer_pool },
	[ONNX_MAX_POOL] = { .infer = infer_pool },
	[ONNX_MAX_ROI_POOL] = { .infer = infer_max_roi_pool },
	[ONNX_MAX_UNPOOL] = { .infer = infer_unpool },

	/* Other layers */
	[ONNX_AFFINE_GRID] = { .infer = infer_affine_grid },
	[ONNX_ATTENTION] = { .infer = infer_attention },
	[ONNX_BATCH_NORMALIZATION] = { .infer = infer_batch_norm },
	[ONNX_GRID_SAMPLE] = { .infer = infer_grid_sample },
	[ONNX_GROUP_NORMALIZATION] = { .infer = infer_identity },
	[ONNX_GRU] = { .infer = infer_rnn },
	[ONNX_INSTANCE_NORMALIZATION] = { .infer = infer_batch_norm },
	[ONNX_LAYER_NORMALIZATION] = { .infer = infer_layer_norm },
	[ONNX_LRN] = { .infer = infer_identity },
	[ONNX_LSTM] = { .infer = infer_rnn },
	[ONNX_MEAN_VARIANCE_NORMALIZATION] = { .infer = infer_identity },
	[ONNX_RESIZE] = { .infer = infer_resize },
	[ONNX_RMS_NORMALIZATION] = { .infer = infer_rms_norm },
	[ONNX_RNN] = { .infer = infer_rnn },
	[ONNX_ROI_ALIGN] = { .infer = infer_roi_align },
	[ONNX_ROTARY_EMBEDDING] = { .infer = infer_identity },
	[ONNX_SWIGLU] = { .infer = infer_identity },

	/* Control flow and sequences */
	[ONNX_IF] = { .infer = infer_if },
	[ONNX_LOOP] = { .infer = infer_loop },
	[ONNX_CONCAT_FROM_SEQUENCE] = { .infer = infer_concat_from_sequence },
	[ONNX_SEQUENCE_AT] = { .infer = infer_sequence_at },
	[ONNX_SEQUENCE_CONSTRUCT] = { .infer = infer_sequence_construct },
	[ONNX_SEQUENCE_EMPTY] = { .infer = infer_sequence_empty },
	[ONNX_SEQUENCE_ERASE] = { .infer = infer_sequence_erase },
	[ONNX_SEQUENCE_INSERT] = { .infer = infer_sequence_insert },
	[ONNX_SEQUENCE_LENGTH] = { .infer = infer_sequence_length },
	[ONNX_SPLIT_TO_SEQUENCE] = { .infer = infer_split_to_sequence },
};

const OnnxOpDef *find_onnx_op_def(const Node *node)
{
	return op_definitions[node->opcode].infer ? &op_definitions[node->opcode] : nullptr;
}
