/* The op table consists of these families. Each is defined in the file with its name. */
#include "lower/op.h"

/* clang-format off */
#define FAMILIES(X) \
	X(activation) \
	X(arithmetic) \
	X(array) \
	X(attention) \
	X(boxes) \
	X(builtin) \
	X(complex) \
	X(concat_split) \
	X(control) \
	X(conv) \
	X(creation) \
	X(ctc_viterbi) \
	X(cumulative) \
	X(diagonal) \
	X(fft) \
	X(fused) \
	X(gather) \
	X(graph_nn) \
	X(grid_sample) \
	X(interpolate) \
	X(linalg) \
	X(logic) \
	X(loss) \
	X(matmul) \
	X(nms) \
	X(norm) \
	X(pad) \
	X(pool) \
	X(pool_variants) \
	X(proposals) \
	X(quantization) \
	X(random) \
	X(reduction) \
	X(repeat) \
	X(reshape) \
	X(rnn) \
	X(roi) \
	X(scatter) \
	X(shuffle) \
	X(slice) \
	X(sort_argmax) \
	X(special_functions) \
	X(unary_math) \
	X(unique_histogram) \
	X(vector_norm) \
	/* one per line, sorted by name */
/* clang-format on */

#define DECLARE(family) extern const PaddleOpDef family##_ops[];
#define NAME(family) family##_ops,

FAMILIES(DECLARE)

const PaddleOpDef *const op_families[] = { FAMILIES(NAME) nullptr };
