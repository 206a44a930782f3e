/* Evaluators for arithmetic ops. */
#include "onnx/infer/rules.h"

#include "tensor/walk.h"

#include <math.h>

/* The limits on multiplications in one MatMul, for float32 and for other dtypes. Each takes about a second. */
constexpr double MAX_FLOAT32_MULTIPLICATIONS = 0x1p32;
constexpr double MAX_OTHER_MULTIPLICATIONS = 0x1p25;

Operator get_operator(const Call *call)
{
	Operator operation = call->definition->operation;

	return operation == OP_MOD && get_int_attr(call->node, "fmod", 0) ? OP_FMOD : operation;
}

static bool can_compute(const Call *call)
{
	for (int i = 0; i < call->node->inputs.count; i++)
		if (call->in[i] && !is_computable(call->in[i]->type.dtype))
			return false;
	return true;
}

/* A scalar with the output dtype, whose data is in `buffer`. */
static Tensor make_scalar(const Call *call, double number, int64_t *buffer)
{
	Tensor tensor = { { .dtype = call->out->dtype }, 1, buffer };

	tensor_set_float(&tensor, 0, number);
	return tensor;
}

static bool update_result(Call *call, Operator operation, const Tensor *operand)
{
	return combine_tensors(operation, get_dims(call->out), call->results[0], call->results[0], operand);
}

bool evaluate_unary(Call *call)
{
	return can_compute(call) &&
	       transform_tensor(call->definition->operation, allocate_result(call, 0), call->in[0]);
}

bool evaluate_function(Call *call)
{
	if (!is_float(call->in[0]->type.dtype))
		return false;
	Tensor *result = allocate_result(call, 0);

	for (int64_t i = 0; i < result->count; i++)
		tensor_set_float(result, i, call->definition->function(tensor_get_float(call->in[0], i)));
	return true;
}

bool evaluate_variadic(Call *call)
{
	Operator operation = get_operator(call);

	if (!can_compute(call))
		return false;
	if (call->node->inputs.count == 1)
		return evaluate_reshape(call);
	if (!combine_tensors(operation, get_dims(call->out), allocate_result(call, 0), call->in[0], call->in[1]))
		return false;
	for (int i = 2; i < call->node->inputs.count; i++)
		update_result(call, operation, call->in[i]);
	return true;
}

bool evaluate_mean(Call *call)
{
	int count = call->node->inputs.count;
	int64_t buffer;

	if (!is_float(call->out->dtype) || !evaluate_variadic(call))
		return false;
	Tensor divisor = make_scalar(call, count, &buffer);

	return count == 1 || update_result(call, OP_DIV, &divisor);
}

static void apply_clip_bound(Call *call, Operator operation, int index, const char *name)
{
	const Attr *attr = find_attr(call->node, name, ATTR_FLOAT);
	int64_t buffer;

	if (call->in[index] || attr) {
		Tensor bound = call->in[index] ? *call->in[index] : make_scalar(call, (float)attr->real, &buffer);

		bound.type.rank = 0;
		update_result(call, operation, &bound);
	}
}

bool evaluate_clip(Call *call)
{
	if (!can_compute(call))
		return false;
	copy_elements(allocate_result(call, 0), 0, call->in[0], 0, call->in[0]->count);
	apply_clip_bound(call, OP_MAX, 1, "min");
	apply_clip_bound(call, OP_MIN, 2, "max");
	return true;
}

bool evaluate_cast(Call *call)
{
	DType from = call->in[0]->type.dtype, to = call->out->dtype;

	if (from == to)
		return evaluate_reshape(call);
	if (!(is_computable(from) || from == DTYPE_UINT64) ||
	    !(is_computable(to) || (to == DTYPE_UINT64 && !is_float(from))))
		return false;
	convert_tensor(allocate_result(call, 0), call->in[0]);
	return true;
}

/*
 * Reduces in 64 bits, and keeps the axes. Returns nullptr for the min or max of an empty tensor, on which runtimes
 * differ.
 */
static Tensor *compute_reduction(const Call *call)
{
	const Tensor *x = call->in[0];
	Operator operation = call->definition->operation;
	Type type = x->type;
	unsigned axes;

	if (!can_compute(call) || !try_get_reduced_axes(call, &axes) ||
	    (!x->count && operation != OP_ADD && operation != OP_MUL))
		return nullptr;
	type.dtype = is_float(type.dtype) ? DTYPE_FLOAT64 : DTYPE_INT64;
	for (int axis = 0; axis < type.rank; axis++)
		if (axes >> axis & 1)
			type.dims[axis] = 1;
	if (count_bytes(&type) > MAX_CONSTANT_BYTES)
		return nullptr;
	Tensor *totals = allocate_tensor(call, &type);

	for (int64_t i = 0; i < totals->count; i++)
		if (operation == OP_ADD || operation == OP_MUL)
			tensor_set_int(totals, i, operation == OP_MUL);
		else if (type.dtype == DTYPE_INT64)
			tensor_set_int(totals, i, operation == OP_MIN ? INT64_MAX : INT64_MIN);
		else
			tensor_set_float(totals, i, operation == OP_MIN ? INFINITY : -INFINITY);
	combine_tensors(operation, get_dims(&x->type), totals, totals, x);
	return totals;
}

bool evaluate_reduce(Call *call)
{
	const Tensor *totals = compute_reduction(call);

	if (totals)
		convert_tensor(allocate_result(call, 0), totals);
	return totals;
}

bool evaluate_reduce_mean(Call *call)
{
	Tensor *totals = call->in[0]->count ? compute_reduction(call) : nullptr;

	if (!totals)
		return false;
	Tensor count = { { .dtype = DTYPE_INT64 }, 1, &(int64_t){ call->in[0]->count / totals->count } };

	combine_tensors(OP_DIV, get_dims(&totals->type), totals, totals, &count);
	convert_tensor(allocate_result(call, 0), totals);
	return true;
}

bool evaluate_arg_reduce(Call *call)
{
	const Tensor *x = call->in[0];
	Operator comparison = call->definition->operation;
	uint8_t is_better;
	Tensor comparison_result = { { .dtype = DTYPE_BOOL }, 1, &is_better };

	if (!can_compute(call) || !x->count || has_nan(x))
		return false;
	if (get_int_attr(call->node, "select_last_index", 0))
		comparison = comparison == OP_LT ? OP_LE : OP_GE;
	AxisSplit split = split_at_axis(&x->type, normalize_axis(get_int_attr(call->node, "axis", 0), x->type.rank));
	int64_t *best = allocate_result(call, 0)->data;

	for (int64_t line = 0; line < split.outer * split.inner; line++)
		for (int64_t i = 1; i < split.size; i++) {
			combine_elements(comparison, &comparison_result, 0, x, get_line_offset(split, line, i), x,
			                 get_line_offset(split, line, best[line]));
			if (is_better)
				best[line] = i;
		}
	return true;
}

bool evaluate_cumulative(Call *call)
{
	const Tensor *x = call->in[0];
	Operator operation = call->definition->operation;
	bool is_exclusive = get_int_attr(call->node, "exclusive", 0),
	     is_reverse = get_int_attr(call->node, "reverse", 0);
	int64_t buffer;

	if (!can_compute(call))
		return false;
	AxisSplit split = split_at_axis(&x->type, normalize_axis(tensor_get_int(call->in[1], 0), x->type.rank));
	Tensor *result = allocate_result(call, 0);

	for (int64_t line = 0; line < split.outer * split.inner; line++) {
		Tensor total = make_scalar(call, operation == OP_MUL, &buffer);

		for (int64_t i = 0; i < split.size; i++) {
			int64_t offset = get_line_offset(split, line, is_reverse ? split.size - 1 - i : i);

			if (is_exclusive)
				copy_elements(result, offset, &total, 0, 1);
			combine_elements(operation, &total, 0, &total, 0, x, offset);
			if (!is_exclusive)
				copy_elements(result, offset, &total, 0, 1);
		}
	}
	return true;
}

/* A vector is a row on the left and a column on the right. 16-bit floats are not folded: their sums are too inexact. */
bool evaluate_matmul(Call *call)
{
	Tensor a = *call->in[0], b = *call->in[1];
	DType dtype = call->out->dtype;
	double multiplication_count = (double)count_elements(call->out) * (double)a.type.dims[a.type.rank - 1];

	if (!can_compute(call) || dtype == DTYPE_FLOAT16 || dtype == DTYPE_BFLOAT16 ||
	    multiplication_count > (dtype == DTYPE_FLOAT32 ? MAX_FLOAT32_MULTIPLICATIONS : MAX_OTHER_MULTIPLICATIONS))
		return false;
	Tensor product = *allocate_result(call, 0);

	if (a.type.rank == 1)
		a.type = make_type(dtype, INTS(1, a.count));
	if (b.type.rank == 1)
		append_dim(&b.type, 1);
	product.type.rank = (int16_t)(max_int(a.type.rank, b.type.rank) - 2);
	append_dim(&product.type, a.type.dims[a.type.rank - 2]);
	append_dim(&product.type, b.type.dims[b.type.rank - 1]);
	multiply_matrices(&product, &a, &b);
	return true;
}

/* Each element is the previous one plus the step, as in ONNX Runtime, so rounding errors accumulate. */
bool evaluate_range(Call *call)
{
	if (!can_compute(call))
		return false;
	Tensor *result = allocate_result(call, 0);

	copy_elements(result, 0, call->in[0], 0, 1);
	for (int64_t i = 1; i < result->count; i++)
		combine_elements(OP_ADD, result, i, result, i - 1, call->in[2], 0);
	return true;
}
