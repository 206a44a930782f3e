#include "builder/complex.h"

const char COMPLEX_PSEUDO_OP[] = "Complex";

Value *make_complex_value(Value *real, Value *imaginary)
{
	Node *node = node_new(NO_OPCODE, VALUES(real, imaginary), NO_ATTRS, 1);
	Value *x = node->outputs.at[0];

	if (get_dtype(real) != get_dtype(imaginary) ||
	    (get_dtype(real) != DTYPE_FLOAT32 && get_dtype(real) != DTYPE_FLOAT64))
		raise_error("the parts of a complex value must be both float32 or both float64");
	node->custom_op = COMPLEX_PSEUDO_OP;
	x->type = real->type;
	x->type.dtype = get_dtype(real) == DTYPE_FLOAT32 ? DTYPE_COMPLEX64 : DTYPE_COMPLEX128;
	return x;
}

Value *emit_complex(Builder *builder, Value *real, Value *imaginary)
{
	Values parts = emit_broadcast_tensors(builder, VALUES(real, imaginary));

	return make_complex_value(parts.at[0], parts.at[1]);
}

Value *get_real_part(Value *x)
{
	return is_complex(x) ? get_complex_parts(x)[0] : x;
}

Value *emit_imaginary_part(Builder *builder, Value *x)
{
	return is_complex(x) ? get_complex_parts(x)[1] : emit_fill_like(builder, x, 0);
}

Value *emit_conjugate(Builder *builder, Value *x)
{
	return is_complex(x) ? make_complex_value(get_complex_parts(x)[0], emit_neg(builder, get_complex_parts(x)[1]))
	                     : x;
}

/* A finite, nonzero scale. The parts are divided by it so that their squares neither overflow nor underflow. */
static Value *emit_scale_factor(Builder *builder, Value *x)
{
	Value *larger = emit_max(builder, emit_abs(builder, get_real_part(x)),
	                         emit_abs(builder, emit_imaginary_part(builder, x)));
	double max_scale = get_dtype(larger) == DTYPE_FLOAT64 ? 0x1p1000 : 0x1p120;

	return emit_clip_between(builder, larger, 1 / max_scale, max_scale);
}

Value *emit_magnitude(Builder *builder, Value *x)
{
	Value *scale = emit_scale_factor(builder, x), *scaled_real = emit_div(builder, get_real_part(x), scale),
	      *scaled_imaginary = emit_div(builder, emit_imaginary_part(builder, x), scale);

	return emit_mul(builder,
	                ONNX(builder, ONNX_SQRT,
	                     emit_add(builder, emit_mul(builder, scaled_real, scaled_real),
	                              emit_mul(builder, scaled_imaginary, scaled_imaginary))),
	                scale);
}

Value *emit_complex_div(Builder *builder, Value *x, Value *y)
{
	Value *scale = emit_scale_factor(builder, y), *scaled_real = emit_div(builder, get_real_part(y), scale),
	      *scaled_imaginary = emit_div(builder, emit_imaginary_part(builder, y), scale);
	Value *denominator = emit_add(builder, emit_mul(builder, scaled_real, get_real_part(y)),
	                              emit_mul(builder, scaled_imaginary, emit_imaginary_part(builder, y)));
	Value *real = emit_add(builder, emit_mul(builder, get_real_part(x), scaled_real),
	                       emit_mul(builder, emit_imaginary_part(builder, x), scaled_imaginary));
	Value *imaginary = emit_sub(builder, emit_mul(builder, emit_imaginary_part(builder, x), scaled_real),
	                            emit_mul(builder, get_real_part(x), scaled_imaginary));

	return make_complex_value(emit_div(builder, real, denominator), emit_div(builder, imaginary, denominator));
}

Value *emit_as_real(Builder *builder, Value *x)
{
	return emit_stack(builder, VALUES(get_real_part(x), emit_imaginary_part(builder, x)), get_rank(x));
}

Value *emit_as_complex(Builder *builder, Value *pairs)
{
	if (get_dim(pairs, -1) >= 0 && get_dim(pairs, -1) != 2)
		raise_error("the last dim of %s must be 2, for the real and imaginary parts",
		            format_type(&pairs->type));

	Value *real = emit_select(builder, pairs, -1, 0);

	return make_complex_value(real, emit_select(builder, pairs, -1, 1));
}
