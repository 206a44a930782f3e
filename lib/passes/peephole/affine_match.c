#include "passes/peephole/affine_match.h"

#include <math.h>

constexpr int MAX_SEARCH_DEPTH = 8;

constexpr double MAX_MAGNITUDE = 0x1p24;
constexpr double MAX_MOVED_SHIFT = 16;

static bool match_batch_norm(const Node *node, AffineOp *affine)
{
	if (node->outputs.count != 1 || get_int_attr(node, "training_mode", 0) || affine->x->type.rank < 2)
		return false;
	affine->axis = 1;
	affine->count = affine->x->type.dims[1];
	for (int i = 1; i < node->inputs.count; i++) {
		const Value *input = node->inputs.at[i];

		if (!has_constant_data(input) || get_dtype(input) != DTYPE_FLOAT32 ||
		    count_elements(&input->type) != affine->count)
			return false;
	}
	return affine->count > 0;
}

static bool match_operand(AffineOp *affine)
{
	const Type *x = &affine->x->type, *operand = &affine->operand->type;

	if (operand->rank > x->rank || operand->dtype != DTYPE_FLOAT32)
		return false;
	for (int operand_axis = 0; operand_axis < operand->rank; operand_axis++) {
		int axis = operand_axis + x->rank - operand->rank;

		if (operand->dims[operand_axis] == 1)
			continue;
		if (affine->axis != NO_AXIS || operand->dims[operand_axis] != x->dims[axis])
			return false;
		affine->axis = axis;
		affine->count = x->dims[axis];
	}
	return affine->count > 0;
}

static const Node *find_input_producer(const Node *node, Opcode opcode)
{
	for (int i = 0; node && i < node->inputs.count; i++)
		if (node->inputs.at[i] && has_opcode(node->inputs.at[i]->producer, opcode))
			return node->inputs.at[i]->producer;
	return nullptr;
}

static bool is_div_by_sqrt(const Node *node)
{
	return has_opcode(node, ONNX_DIV) && has_opcode(node->inputs.at[1]->producer, ONNX_SQRT);
}

/* Runtimes fuse a decomposed GELU or layer norm into one kernel, but only if its final Mul and Add are present. */
static bool is_end_of_runtime_pattern(const AffineOp *affine)
{
	const Node *producer = affine->x->producer, *sum = find_input_producer(producer, ONNX_ADD);

	if (has_opcode(affine->node, ONNX_ADD))
		return has_opcode(producer, ONNX_MUL) && is_div_by_sqrt(find_input_producer(producer, ONNX_DIV));
	return has_opcode(affine->node, ONNX_MUL) &&
	       (is_div_by_sqrt(producer) || (has_opcode(producer, ONNX_MUL) && (find_input_producer(sum, ONNX_ERF) ||
	                                                                        find_input_producer(sum, ONNX_TANH))));
}

bool match_affine(const Node *node, AffineOp *affine)
{
	if (!has_any_opcode(node, ONNX_ADD, ONNX_MUL, ONNX_SUB, ONNX_DIV, ONNX_BATCH_NORMALIZATION))
		return false;
	int side = has_any_opcode(node, ONNX_ADD, ONNX_MUL, ONNX_SUB) && has_constant_data(node->inputs.at[0]);

	*affine = (AffineOp){ .node = node, .x = node->inputs.at[side], .axis = NO_AXIS, .count = 1 };
	if (get_dtype(affine->x) != DTYPE_FLOAT32 || affine->x->type.rank == UNKNOWN_RANK ||
	    has_constant_data(affine->x))
		return false;
	if (has_opcode(node, ONNX_BATCH_NORMALIZATION))
		return match_batch_norm(node, affine);
	affine->operand = node->inputs.at[!side];
	return has_constant_data(affine->operand) && match_operand(affine) && !is_end_of_runtime_pattern(affine);
}

double *alloc_doubles(Rewriter *rewriter, int64_t count)
{
	return arena_alloc(&rewriter->scratch, (size_t)count, sizeof(double));
}

double *load_as_doubles(Rewriter *rewriter, const Value *value)
{
	const Tensor *tensor = load_constant_data(rewriter, value);
	double *elements = alloc_doubles(rewriter, tensor->count);

	for (int64_t i = 0; i < tensor->count; i++)
		elements[i] = ((const float *)tensor->data)[i];
	return elements;
}

Value *emit_float32_constant(Rewriter *rewriter, Ints dims, const double *elements)
{
	Type type = make_type(DTYPE_FLOAT32, dims);
	Tensor *tensor = tensor_new(&type);

	for (int64_t i = 0; i < tensor->count; i++)
		((float *)tensor->data)[i] = (float)elements[i];
	return intern_constant(rewriter->builder, tensor);
}

static void load_batch_norm(Rewriter *rewriter, AffineOp *affine)
{
	Value **inputs = affine->node->inputs.at;
	double *scale = load_as_doubles(rewriter, inputs[1]), *shift = load_as_doubles(rewriter, inputs[2]);
	const double *mean = load_as_doubles(rewriter, inputs[3]), *variance = load_as_doubles(rewriter, inputs[4]);
	double epsilon = get_float_attr(affine->node, "epsilon", 1e-5F);

	for (int64_t i = 0; i < affine->count; i++) {
		scale[i] /= sqrt(variance[i] + epsilon);
		shift[i] -= mean[i] * scale[i];
	}
	affine->scale = scale;
	affine->shift = shift;
}

static void load_arithmetic(Rewriter *rewriter, AffineOp *affine)
{
	const Node *node = affine->node;
	double *elements = load_as_doubles(rewriter, affine->operand);
	bool is_div = has_opcode(node, ONNX_DIV), is_sub = has_opcode(node, ONNX_SUB);

	if (is_sub && node->inputs.at[0] == affine->operand) {
		double *signs = alloc_doubles(rewriter, affine->count);

		for (int64_t i = 0; i < affine->count; i++)
			signs[i] = -1;
		affine->scale = signs;
	} else if (is_div || is_sub) {
		for (int64_t i = 0; i < affine->count; i++)
			elements[i] = is_div ? 1 / elements[i] : -elements[i];
	}
	*(is_div || has_opcode(node, ONNX_MUL) ? &affine->scale : &affine->shift) = elements;
}

bool load_affine(Rewriter *rewriter, AffineOp *affine)
{
	bool is_uniform = true;

	if (affine->operand)
		load_arithmetic(rewriter, affine);
	else
		load_batch_norm(rewriter, affine);
	for (int64_t i = 0; i < affine->count; i++) {
		if (!(fabs(get_scale(affine, i)) <= MAX_MAGNITUDE && fabs(get_shift(affine, i)) <= MAX_MAGNITUDE))
			return false;
		is_uniform &=
		        get_scale(affine, i) == get_scale(affine, 0) && get_shift(affine, i) == get_shift(affine, 0);
	}
	if (is_uniform)
		affine->count = 1;
	return true;
}

bool is_shift_movable(const AffineOp *affine)
{
	for (int64_t i = 0; i < affine->count; i++)
		if (fabs(get_shift(affine, i)) > MAX_MOVED_SHIFT)
			return false;
	return true;
}

bool has_accumulation_error(const Value *x)
{
	for (int depth = 0; depth < MAX_SEARCH_DEPTH && x && get_dtype(x) == DTYPE_FLOAT32; depth++) {
		const Node *node = x->producer;

		if (!get_opcode(node) || has_trait(node, TRAIT_ROUNDING) || has_opcode(node, ONNX_SIGN))
			return false;
		if (has_trait(node, TRAIT_LINEAR_LAYER | TRAIT_MATRIX_PRODUCT) ||
		    has_any_opcode(node, ONNX_LAYER_NORMALIZATION, ONNX_SOFTMAX))
			return true;
		x = get_input(node, has_constant_data(get_input(node, 0)));
	}
	return false;
}
