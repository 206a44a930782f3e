#include "decompose/depth_space.h"

Value *emit_depth_to_space(Builder *builder, Value *x, int64_t block_size)
{
	if (has_opset(builder, 11))
		return emit_op(builder, ONNX_DEPTH_TO_SPACE, VALUES(x),
		               ATTRS(INT_ATTR("blocksize", block_size), STRING_ATTR("mode", "CRD")));

	Value *batch = emit_dim(builder, x, 0), *block_dims = emit_ints(builder, INTS(block_size, block_size)),
	      *spatial_dims = emit_dims(builder, x, INTS(2, 3));
	Value *channels = emit_div(builder, emit_dim(builder, x, 1),
	                           emit_int_scalar(builder, DTYPE_INT64, checked_mul(block_size, block_size)));
	Value *blocks = emit_transpose(
	        builder, emit_reshape(builder, x, CONCAT_VECTORS(builder, batch, channels, block_dims, spatial_dims)),
	        INTS(0, 1, 4, 2, 5, 3));

	return emit_reshape(builder, blocks,
	                    CONCAT_VECTORS(builder, batch, channels, emit_mul(builder, spatial_dims, block_dims)));
}

/* ONNX's SpaceToDepth orders the channels differently. */
Value *emit_space_to_depth(Builder *builder, Value *x, int64_t block_size)
{
	Value *block_dim = emit_ints(builder, INTS(block_size));
	Value *height = emit_div(builder, emit_dim(builder, x, 2), block_dim),
	      *width = emit_div(builder, emit_dim(builder, x, 3), block_dim);
	Value *channels = emit_mul(builder, emit_dim(builder, x, 1),
	                           emit_int_scalar(builder, DTYPE_INT64, checked_mul(block_size, block_size)));
	Value *blocks = emit_reshape(
	        builder, x,
	        CONCAT_VECTORS(builder, emit_dims(builder, x, INTS(0, 1)), height, block_dim, width, block_dim));

	return emit_reshape(builder, emit_transpose(builder, blocks, INTS(0, 1, 3, 5, 2, 4)),
	                    CONCAT_VECTORS(builder, emit_dim(builder, x, 0), channels, height, width));
}
