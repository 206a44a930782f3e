/* Prefix scans along an axis. */
#include "builder/reduce.h"

typedef struct {
	Value *limit;
	DoublingStepFn step;
	void *context;
} DoublingLoop;

/* The last carried value is the power. */
static void emit_doubling_step(Builder *builder, Iteration *iteration, void *context)
{
	const DoublingLoop *loop = context;
	Values state = { iteration->carried.at, iteration->carried.count - 1 };
	Value **power = &iteration->carried.at[state.count];

	loop->step(builder, state, *power, loop->context);
	*power = emit_add(builder, *power, *power);
	iteration->condition = emit_less(builder, *power, loop->limit);
}

Values emit_doubling_loop(Builder *builder, Value *limit, Values initial, DoublingStepFn step, void *context)
{
	Values carried = values_new(initial.count + 1), state = { carried.at, initial.count };
	Value *one = emit_ints(builder, INTS(1));
	int64_t constant_limit;

	for (int i = 0; i < carried.count; i++)
		carried.at[i] = i < initial.count ? initial.at[i] : one;
	if (try_get_int(limit, &constant_limit)) {
		for (uint64_t power = 1; constant_limit > 0 && power < (uint64_t)constant_limit; power *= 2)
			step(builder, state, emit_ints(builder, INTS((int64_t)power)), context);
		return state;
	}

	DoublingLoop loop = { limit, step, context };

	state.at = emit_loop(builder, nullptr, emit_less(builder, one, limit), carried, emit_doubling_step, &loop).at;
	return state;
}

Value *emit_prepend(Builder *builder, Value *fill_value, Value *x, int64_t axis)
{
	int normalized_axis = normalize_axis(axis, get_rank(x));
	Value *shape =
	        emit_spliced_shape(builder, x, normalized_axis, normalized_axis + 1, emit_ints(builder, INTS(1)));

	return emit_concat(builder, VALUES(emit_fill(builder, shape, fill_value), x), normalized_axis);
}

Value *emit_axis_indices(Builder *builder, Value *x, int64_t axis)
{
	return emit_align_to_axis(builder, emit_iota(builder, emit_dim(builder, x, axis)), axis, get_rank(x));
}

typedef struct {
	int64_t axis;
	CombineFn combine;
} ScanArgs;

/* One Hillis-Steele step: doubles the number of inputs, `span`, that each element combines. */
static void emit_scan_step(Builder *builder, Values state, Value *span, void *context)
{
	const ScanArgs *scan = context;
	Ints axes = INTS(scan->axis);
	Value *x = state.at[0], *start = emit_ints(builder, INTS(0));
	Value *earlier = emit_slice(builder, x, axes, start, emit_neg(builder, span), nullptr);
	Value *later = emit_slice(builder, x, axes, span, emit_ints(builder, INTS(INT64_MAX)), nullptr);
	Values parts =
	        VALUES(emit_slice(builder, x, axes, start, span, nullptr), scan->combine(builder, earlier, later));

	state.at[0] = assume_dims(builder, emit_concat(builder, parts, scan->axis), get_dims(&x->type));
}

Value *emit_scan(Builder *builder, Value *x, int64_t axis, CombineFn combine, Value *initial, bool reverse)
{
	Ints dims = get_dims(&x->type);

	if (reverse)
		return emit_flip(builder,
		                 emit_scan(builder, emit_flip(builder, x, INTS(axis)), axis, combine, initial, false),
		                 INTS(axis));
	if (initial)
		x = assume_dims(builder, emit_slice_axis(builder, emit_prepend(builder, initial, x, axis), axis, 0, -1),
		                dims);
	x = emit_doubling_loop(builder, emit_dim(builder, x, axis), VALUES(x), emit_scan_step,
	                       &(ScanArgs){ axis, combine })
	            .at[0];
	return assume_dims(builder, x, dims);
}

static Value *emit_scan_node(Builder *builder, Opcode op, Value *x, int64_t axis, bool exclusive, bool reverse)
{
	return emit_op(builder, op, VALUES(x, emit_int_scalar(builder, DTYPE_INT64, normalize_axis(axis, get_rank(x)))),
	               ATTRS(INT_ATTR("exclusive", exclusive), INT_ATTR("reverse", reverse)));
}

Value *emit_cumsum(Builder *builder, Value *x, int64_t axis, bool exclusive, bool reverse)
{
	if (has_opset(builder, 11))
		return emit_scan_node(builder, ONNX_CUM_SUM, x, axis, exclusive, reverse);
	return emit_scan(builder, x, axis, emit_add, exclusive ? emit_scalar_like(builder, x, 0) : nullptr, reverse);
}

Value *emit_cumprod(Builder *builder, Value *x, int64_t axis, bool exclusive, bool reverse)
{
	if (has_opset(builder, 26))
		return emit_scan_node(builder, ONNX_CUM_PROD, x, axis, exclusive, reverse);
	return emit_scan(builder, x, axis, emit_mul, exclusive ? emit_scalar_like(builder, x, 1) : nullptr, reverse);
}
