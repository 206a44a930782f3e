/* Ops that create constant tensors, ranges and filled tensors. */
#include "lower/op.h"

static Value *lower_full(Builder *builder, Op *op)
{
	return emit_fill(builder, emit_ints_arg(builder, op, "shape"),
	                 emit_scalar_arg(builder, op, "value", get_dtype_arg(op, "dtype", DTYPE_FLOAT32)));
}

static Value *lower_full_like(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");

	return emit_fill(builder, emit_shape(builder, x),
	                 emit_scalar_arg(builder, op, "value", get_dtype_arg(op, "dtype", get_dtype(x))));
}

static Value *lower_full_batch_size_like(Builder *builder, Op *op)
{
	Ints shape = get_ints_arg(op, "shape");
	int axis = normalize_axis(get_int_arg(op, "output_dim_idx"), shape.count);
	Value *batch = emit_dim(builder, get_operand(op, "input"), get_int_arg(op, "input_dim_idx"));
	Value *dims = CONCAT_VECTORS(builder, emit_ints(builder, ints_slice(shape, 0, axis)), batch,
	                             emit_ints(builder, ints_slice(shape, axis + 1, shape.count)));

	return emit_fill(builder, dims,
	                 emit_scalar_arg(builder, op, "value", get_dtype_arg(op, "dtype", DTYPE_FLOAT32)));
}

static Value *lower_full_int_array(Builder *builder, Op *op)
{
	return emit_cast(builder, emit_ints_arg(builder, op, "value"), get_dtype_arg(op, "dtype", DTYPE_INT64));
}

static Value *lower_assign_value(Builder *builder, Op *op)
{
	return emit_tensor_arg(builder, op, "values",
	                       make_type(get_dtype_arg(op, "dtype", DTYPE_FLOAT32), get_ints_arg(op, "shape")));
}

/* Only CUDA has a kernel for 16-bit floats, and it computes in float32. */
static Value *lower_arange(Builder *builder, Op *op)
{
	DType dtype = get_dtype_arg(op, "dtype", DTYPE_INT64);
	DType compute_dtype = dtype == DTYPE_FLOAT16 || dtype == DTYPE_BFLOAT16 ? DTYPE_FLOAT32 : dtype;
	Value *start = emit_scalar_arg(builder, op, "start", compute_dtype);
	Value *stop = emit_scalar_arg(builder, op, "end", compute_dtype);

	return emit_cast(builder, emit_range(builder, start, stop, emit_scalar_arg(builder, op, "step", compute_dtype)),
	                 dtype);
}

/* Unlike arange, range_v2 includes `end`. */
static Value *lower_range_v2(Builder *builder, Op *op)
{
	DType dtype = get_dtype_arg(op, "dtype", DTYPE_FLOAT32);
	Value *start = emit_scalar_arg(builder, op, "start", dtype);
	Value *step = emit_scalar_arg(builder, op, "step", dtype);
	Value *step_count =
	        emit_div(builder, emit_sub(builder, emit_scalar_arg(builder, op, "end", dtype), start), step);

	return emit_progression(builder, start, step,
	                        emit_cast(builder, emit_add_scalar(builder, step_count, 1), DTYPE_INT64));
}

/* A num_columns of -1 means num_rows. */
static Value *lower_eye(Builder *builder, Op *op)
{
	Value *row_count = emit_scalar_arg(builder, op, "num_rows", DTYPE_INT64);
	Value *column_count = emit_scalar_arg(builder, op, "num_columns", DTYPE_INT64);
	int64_t static_count;

	if (try_get_int(column_count, &static_count) && static_count == -1)
		column_count = row_count;

	Value *row_indices = emit_unsqueeze(builder, emit_iota(builder, row_count), INTS(1));

	return emit_cast(builder, emit_equal(builder, row_indices, emit_iota(builder, column_count)),
	                 get_dtype_arg(op, "dtype", DTYPE_FLOAT32));
}

/* Paddle leaves the elements uninitialized, so zeros are valid. */
static Value *lower_empty(Builder *builder, Op *op)
{
	return emit_fill(builder, emit_ints_arg(builder, op, "shape"),
	                 emit_scalar(builder, get_dtype_arg(op, "dtype", DTYPE_FLOAT32), 0));
}

static Value *lower_empty_like(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");

	return emit_fill(builder, emit_shape(builder, x),
	                 emit_scalar(builder, get_dtype_arg(op, "dtype", get_dtype(x)), 0));
}

static Value *lower_fill(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");

	return emit_fill(builder, emit_shape(builder, x), emit_scalar_arg(builder, op, "value", get_dtype(x)));
}

/* Paddle counts steps from the nearer endpoint, in float64, so both endpoints are exact. */
static Value *emit_linspace(Builder *builder, Op *op, DType dtype)
{
	Value *start = emit_cast(builder, emit_scalar_arg(builder, op, "start", dtype), DTYPE_FLOAT64);
	Value *stop = emit_cast(builder, emit_scalar_arg(builder, op, "stop", dtype), DTYPE_FLOAT64);
	Value *count = emit_scalar_arg(builder, op, "number", DTYPE_INT64);
	Value *one = emit_int_scalar(builder, DTYPE_INT64, 1);
	Value *indices = emit_iota(builder, count);
	Value *step_count = emit_max(builder, emit_sub(builder, count, one), one);
	Value *step = emit_div(builder, emit_sub(builder, stop, start), emit_cast(builder, step_count, DTYPE_FLOAT64));
	Value *half_count = emit_max(builder, emit_div(builder, count, emit_int_scalar(builder, DTYPE_INT64, 2)), one);
	Value *from_start =
	        emit_add(builder, start, emit_mul(builder, step, emit_cast(builder, indices, DTYPE_FLOAT64)));
	Value *remaining_steps = emit_cast(builder, emit_sub(builder, step_count, indices), DTYPE_FLOAT64);
	Value *from_stop = emit_sub(builder, stop, emit_mul(builder, step, remaining_steps));

	return emit_where(builder, emit_less(builder, indices, half_count), from_start, from_stop);
}

static Value *lower_linspace(Builder *builder, Op *op)
{
	DType dtype = get_dtype_arg(op, "dtype", DTYPE_FLOAT32);

	return emit_cast(builder, emit_linspace(builder, op, dtype), dtype);
}

/* base ^ linspace(start, stop, number). */
static Value *lower_logspace(Builder *builder, Op *op)
{
	DType dtype = get_dtype_arg(op, "dtype", DTYPE_FLOAT32);
	Value *base = emit_cast(builder, emit_scalar_arg(builder, op, "base", dtype), DTYPE_FLOAT64);

	return emit_cast(builder, ONNX(builder, ONNX_POW, base, emit_linspace(builder, op, dtype)), dtype);
}

const PaddleOpDef creation_ops[] = {
	{ "arange", "start end step", .lower = lower_arange },
	{ "assign_value", "output?", .lower = lower_assign_value, .ignored_args = "output" },
	{ "empty", "shape?", .lower = lower_empty },
	{ "empty_like", "x", .lower = lower_empty_like },
	{ "eye", "num_rows? num_columns?", .lower = lower_eye },
	{ "fill", "x value?", .lower = lower_fill },
	{ "full", "", .lower = lower_full },
	{ "full_batch_size_like", "input", .lower = lower_full_batch_size_like },
	{ "full_int_array", "", .lower = lower_full_int_array },
	{ "full_like", "x value?", .lower = lower_full_like },
	{ "full_with_tensor", "value shape?", .lower = lower_full },
	{ "linspace", "start stop number", .lower = lower_linspace },
	{ "logspace", "start stop number base", .lower = lower_logspace },
	{ "range_v2", "start end step", .lower = lower_range_v2 },
	{},
};
