#include "builder/kernels.h"

#define INPUT(index) (1 << (index))

/* Which inputs and results of an op have the dtype that selects its kernel. By default, all inputs and result 0. */
typedef struct {
	int typed_inputs; /* a bit for each input */
	bool has_other_result_dtype;
} TypeConstraint;

/* With TRAIT_DATA_MOVEMENT, the default is input 0 and result 0. */
static const TypeConstraint type_constraints[OPCODE_END] = {
	[ONNX_ARG_MAX] = { .has_other_result_dtype = true },
	[ONNX_ARG_MIN] = { .has_other_result_dtype = true },
	[ONNX_COL2IM] = { .typed_inputs = INPUT(0) },
	[ONNX_CUM_PROD] = { .typed_inputs = INPUT(0) },
	[ONNX_CUM_SUM] = { .typed_inputs = INPUT(0) },
	[ONNX_EQUAL] = { .has_other_result_dtype = true },
	[ONNX_GRU] = { .typed_inputs = ~INPUT(4) },
	[ONNX_GREATER] = { .has_other_result_dtype = true },
	[ONNX_GREATER_OR_EQUAL] = { .has_other_result_dtype = true },
	[ONNX_IS_INF] = { .has_other_result_dtype = true },
	[ONNX_IS_NAN] = { .has_other_result_dtype = true },
	[ONNX_LSTM] = { .typed_inputs = ~INPUT(4) },
	[ONNX_LESS] = { .has_other_result_dtype = true },
	[ONNX_LESS_OR_EQUAL] = { .has_other_result_dtype = true },
	[ONNX_NON_ZERO] = { .has_other_result_dtype = true },
	[ONNX_PAD] = { .typed_inputs = INPUT(0) | INPUT(2) },
	[ONNX_RNN] = { .typed_inputs = ~INPUT(4) },
	[ONNX_REDUCE_L1] = { .typed_inputs = INPUT(0) },
	[ONNX_REDUCE_L2] = { .typed_inputs = INPUT(0) },
	[ONNX_REDUCE_LOG_SUM_EXP] = { .typed_inputs = INPUT(0) },
	[ONNX_REDUCE_MAX] = { .typed_inputs = INPUT(0) },
	[ONNX_REDUCE_MEAN] = { .typed_inputs = INPUT(0) },
	[ONNX_REDUCE_MIN] = { .typed_inputs = INPUT(0) },
	[ONNX_REDUCE_PROD] = { .typed_inputs = INPUT(0) },
	[ONNX_REDUCE_SUM] = { .typed_inputs = INPUT(0) },
	[ONNX_REDUCE_SUM_SQUARE] = { .typed_inputs = INPUT(0) },
	[ONNX_RESIZE] = { .typed_inputs = INPUT(0) },
	[ONNX_ROI_ALIGN] = { .typed_inputs = INPUT(0) | INPUT(1) },
	[ONNX_TRILU] = { .typed_inputs = INPUT(0) },
	[ONNX_WHERE] = { .typed_inputs = ~INPUT(0) },
};

/* The dtypes that represent every value of another, in order of preference. */
static const DType wider_types[DTYPE_END][5] = {
	[DTYPE_BOOL] = { DTYPE_INT32, DTYPE_INT64, DTYPE_FLOAT32 },
	[DTYPE_UINT8] = { DTYPE_INT32, DTYPE_INT64, DTYPE_FLOAT32 },
	[DTYPE_INT8] = { DTYPE_INT32, DTYPE_INT64, DTYPE_FLOAT32 },
	[DTYPE_INT16] = { DTYPE_INT32, DTYPE_INT64, DTYPE_FLOAT32 },
	[DTYPE_UINT16] = { DTYPE_INT32, DTYPE_INT64, DTYPE_FLOAT32 },
	[DTYPE_INT32] = { DTYPE_INT64, DTYPE_FLOAT64 },
	[DTYPE_UINT32] = { DTYPE_INT64, DTYPE_FLOAT64 },
	[DTYPE_FLOAT16] = { DTYPE_FLOAT32 },
	[DTYPE_BFLOAT16] = { DTYPE_FLOAT32 },
};

static bool is_op_missing(const Builder *builder, Opcode opcode)
{
	int missing_since = builder->target->kernels[opcode].missing_since;

	return missing_since && has_opset(builder, missing_since);
}

bool supports_op(const Builder *builder, Opcode opcode)
{
	return has_opset(builder, get_first_opset(opcode)) && !is_op_missing(builder, opcode);
}

bool has_kernel(const Builder *builder, Opcode opcode, DType dtype)
{
	const KernelSupport *kernels = &builder->target->kernels[opcode];
	unsigned dtypes = kernels->dtypes | (has_opset(builder, kernels->added_since) ? kernels->added_dtypes : 0);

	return !is_op_missing(builder, opcode) && (!kernels->dtypes || dtypes >> dtype & 1);
}

static bool is_typed_input(const Node *node, int index)
{
	int mask = type_constraints[node->opcode].typed_inputs;

	if (!mask)
		mask = has_trait(node, TRAIT_DATA_MOVEMENT) ? INPUT(0) : ~0;
	return node->inputs.at[index] && (index < 31 ? mask >> index & 1 : mask < 0);
}

/* The dtype that selects the kernel. NO_DTYPE if it is unknown, or if the inputs differ and illegal nodes are kept. */
static DType get_kernel_dtype(const Builder *builder, const Node *node)
{
	DType dtype = NO_DTYPE;

	for (int i = 0; i < node->inputs.count; i++) {
		if (!is_typed_input(node, i))
			continue;

		DType input_dtype = get_dtype(node->inputs.at[i]);

		if (dtype && dtype != input_dtype) {
			if (builder->keeps_illegal_nodes)
				return NO_DTYPE;
			raise_error("the operands have different dtypes (%s and %s)", get_dtype_name(dtype),
			            get_dtype_name(input_dtype));
		}
		dtype = input_dtype;
	}
	return dtype;
}

static DType find_wider_dtype(const Builder *builder, Opcode opcode, DType dtype)
{
	const DType *wider = wider_types[dtype];

	while (*wider && !has_kernel(builder, opcode, *wider))
		wider++;
	return *wider;
}

[[noreturn]] static void refuse_node(Builder *builder, const Node *node, DType dtype)
{
	const KernelSupport *kernels = &builder->target->kernels[node->opcode];
	const char *runtime = builder->target->runtime_name, *op = get_op_name(node);

	if (is_op_missing(builder, node->opcode))
		raise_error("%s has no %s from opset %d on", runtime, op, kernels->missing_since);
	if (kernels->added_dtypes >> dtype & 1)
		require_opset(builder, kernels->added_since, format("%s for %s", op, get_dtype_name(dtype)));
	raise_error("%s has no %s for %s, and no other type gives the same results", runtime, op,
	            get_dtype_name(dtype));
}

/* op(x) -> Cast(op(Cast(x, wider)), dtype). */
static Values add_widened_node(Builder *builder, Node *node, DType dtype, DType wider)
{
	for (int i = 0; i < node->inputs.count; i++)
		if (is_typed_input(node, i))
			node->inputs.at[i] = emit_cast(builder, node->inputs.at[i], wider);

	Values results = add_node(builder, node);

	if (!type_constraints[node->opcode].has_other_result_dtype)
		results.at[0] = emit_cast(builder, results.at[0], dtype);
	return results;
}

Values add_legalized_node(Builder *builder, Node *node)
{
	DType dtype = builder->target->kernels[node->opcode].dtypes ? get_kernel_dtype(builder, node) : NO_DTYPE;

	if (dtype ? has_kernel(builder, node->opcode, dtype) : !is_op_missing(builder, node->opcode))
		return add_node(builder, node);

	DType wider = find_wider_dtype(builder, node->opcode, dtype);

	if (wider)
		return add_widened_node(builder, node, dtype, wider);
	if (!builder->keeps_illegal_nodes)
		refuse_node(builder, node, dtype);
	return add_node(builder, node);
}
