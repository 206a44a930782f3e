/* Constant folding. A weight stays a reference to its file if a weight transform can express the node. */
#include <math.h>

#include "onnx/eval/lazy_constant.h"
#include "passes/peephole/rewrites.h"

constexpr int SMALL_BYTES = 4 << 10;        /* a tensor of this size may be held in memory or duplicated */
constexpr int MAX_GATHER_BYTES = 128 << 10; /* limits on a folded Gather that is larger than its table */
constexpr int MAX_GATHER_GROWTH = 16;
constexpr int MAX_LAZY_NODES = 64;
constexpr int MAX_LAZY_OUTPUTS = 16; /* evaluating one output evaluates all of them */
constexpr int MAX_MATMUL_MULTIPLICATIONS = 1 << 22;
constexpr int MAX_SPECULATIVE_BYTES = 32 << 10;

bool has_constant_data(const Value *value)
{
	if (!value || value->constant)
		return value != nullptr;
	return value->weight && (value->weight->location.file || value->weight->lazy_value) &&
	       count_bytes(&value->type) <= MAX_CONSTANT_BYTES;
}

bool can_replace_constant(Rewriter *rewriter, const Value *value)
{
	return get_use_count(rewriter, value) <= 1 || count_bytes(&value->type) <= SMALL_BYTES;
}

static const Tensor *try_evaluate_constant(Rewriter *rewriter, const Value *value)
{
	return compute_tensor(&rewriter->weights, rewriter->model->opset, value, &rewriter->scratch);
}

const Tensor *load_constant_data(Rewriter *rewriter, const Value *value)
{
	const Tensor *tensor = try_evaluate_constant(rewriter, value);

	if (!tensor)
		raise_error("cannot evaluate a constant of type %s", format_type(&value->type));
	return tensor;
}

static Value *make_weight_value(const Type *type, Weight weight, const char *name)
{
	Value *value = value_new(*type);

	value->weight = arena_memdup(&weight, sizeof weight);
	value->name = name;
	return value;
}

/* Reshape(weight) -> a reference to the same data with the new shape. */
static Values fold_weight_reshape(Rewriter *rewriter, const Node *node)
{
	const Value *x = node->inputs.at[0];
	const Type *type = &node->outputs.at[0]->type;

	if (!x->weight || !is_reshape_like(node) || !can_replace_constant(rewriter, x) ||
	    is_same_type(type, &x->type) || count_elements(type) != count_elements(&x->type))
		return NO_VALUES;
	return wrap_value(make_weight_value(type, *x->weight, x->name));
}

/* The number of consecutive elements of `type` that share a factor, or 0 if `factors` varies on non-adjacent axes. */
static int64_t get_scale_run_length(const Type *type, const Type *factors)
{
	int64_t run_length = 1, factor_count = 1;

	for (int from_end = 1; from_end <= factors->rank && factor_count < count_elements(factors); from_end++) {
		Dim dim = type->dims[type->rank - from_end], factor_dim = factors->dims[factors->rank - from_end];

		if (factor_dim != dim && factor_count > 1)
			return 0;
		*(factor_dim == dim ? &factor_count : &run_length) *= dim;
	}
	return run_length;
}

/* Multiplies the scale of `weight` by `factors`. Returns false if one factor list cannot represent the product. */
static bool try_add_weight_scale(Weight *weight, const Tensor *factors, int64_t run_length)
{
	const Tensor *old = weight->scale;
	int64_t old_count = old ? old->count : 1;

	if (old_count > 1 && factors->count > 1 && (old_count != factors->count || weight->scale_run != run_length))
		return false;
	Type type = make_type(DTYPE_FLOAT32, INTS(max_int(old_count, factors->count)));
	Tensor *scale = tensor_new(&type);

	for (int64_t i = 0; i < scale->count; i++) {
		float factor = ((float *)factors->data)[factors->count > 1 ? i : 0];
		float product = old ? factor * ((float *)old->data)[old_count > 1 ? i : 0] : factor;

		if (old && factor != 0 && !isnormal(product))
			return false;
		((float *)scale->data)[i] = product;
	}
	weight->scale = scale;
	weight->scale_run = old_count > 1 ? weight->scale_run : run_length;
	return true;
}

/* Mul(weight, factors) -> a reference to the same data with a scale transform. */
static Values fold_weight_scale(Rewriter *rewriter, const Node *node)
{
	const Type *type = &node->outputs.at[0]->type;
	int side = !is_same_type(type, &node->inputs.at[0]->type);
	const Value *x = node->inputs.at[side], *factors = node->inputs.at[!side];

	if (!x->weight || x->weight->lazy_value || type->dtype != DTYPE_FLOAT32 || !is_same_type(type, &x->type) ||
	    !has_constant_data(factors) || !can_replace_constant(rewriter, x) || count_elements(type) < 2 ||
	    (count_bytes(&factors->type) > SMALL_BYTES && count_elements(&factors->type) > count_elements(type) / 4))
		return NO_VALUES;
	Weight weight = *x->weight;
	int64_t run_length = get_scale_run_length(type, &factors->type);

	return run_length && try_add_weight_scale(&weight, load_constant_data(rewriter, factors), run_length)
	               ? wrap_value(make_weight_value(type, weight, x->name))
	               : NO_VALUES;
}

static int count_lazy_nodes(const Node *node)
{
	int size = 1;

	for (int i = 0; i < node->inputs.count && size <= MAX_LAZY_NODES; i++) {
		const Weight *weight = node->inputs.at[i] ? node->inputs.at[i]->weight : nullptr;

		size += weight && weight->lazy_value ? count_lazy_nodes(weight->lazy_value->producer) : 0;
	}
	return size;
}

/* Returns -1 if an output has a dynamic shape, or if the outputs are too large to fold. */
static int64_t count_output_bytes(const Node *node)
{
	int64_t bytes = 0;

	for (int i = 0; i < node->outputs.count; i++) {
		const Type *type = &node->outputs.at[i]->type;

		if (!type->dtype || !is_static(type) || count_bytes(type) > MAX_CONSTANT_BYTES)
			return -1;
		bytes += count_bytes(type);
	}
	return bytes <= MAX_CONSTANT_BYTES ? bytes : -1;
}

/* A stored input is freed only when all its uses are folded, so its size is divided by its use count. */
static int64_t count_freed_bytes(Rewriter *rewriter, const Node *node)
{
	int64_t bytes = 0;

	for (int i = 0; i < node->inputs.count; i++) {
		const Value *input = node->inputs.at[i];

		if (!input)
			continue;
		bool is_lazy = input->weight && input->weight->lazy_value;

		bytes += count_bytes(&input->type) / (is_lazy ? 1 : max_int(get_use_count(rewriter, input), 1));
	}
	return bytes;
}

static int64_t get_max_output_bytes(Rewriter *rewriter, const Node *node)
{
	int64_t freed = max_int(count_freed_bytes(rewriter, node), SMALL_BYTES);

	return has_opcode(node, ONNX_GATHER) ? max_int(freed, min_int(freed * MAX_GATHER_GROWTH, MAX_GATHER_BYTES))
	                                     : freed;
}

static bool has_only_constant_inputs(const Node *node)
{
	for (int i = 0; i < node->inputs.count; i++)
		if (node->inputs.at[i] && !has_constant_data(node->inputs.at[i]))
			return false;
	return node->inputs.count > 0;
}

/* Whether the evaluator cannot reject `node`, so that it need not be run in advance. */
static bool is_always_evaluable(const Node *node)
{
	if (has_opcode(node, ONNX_SLICE))
		return node->inputs.at[1]->constant && (!get_input(node, 3) || node->inputs.at[3]->constant);
	return is_reshape_like(node) || has_any_opcode(node, ONNX_TRANSPOSE, ONNX_CONCAT, ONNX_SPLIT) ||
	       (get_dtype(node->inputs.at[0]) == DTYPE_FLOAT32 &&
	        has_any_opcode(node, ONNX_ADD, ONNX_SUB, ONNX_MUL, ONNX_DIV, ONNX_NEG, ONNX_ABS, ONNX_RELU, ONNX_SQRT,
	                       ONNX_RECIPROCAL, ONNX_EXP, ONNX_LOG, ONNX_SIGMOID, ONNX_TANH));
}

/* A runtime folds such a node faster, once, when it loads the model. */
static bool is_expensive_to_fold(const Node *node)
{
	const Type *first = &node->inputs.at[0]->type;

	if (has_opcode(node, ONNX_MATMUL))
		return count_elements(&node->outputs.at[0]->type) * first->dims[first->rank - 1] >
		       MAX_MATMUL_MULTIPLICATIONS;
	return !is_always_evaluable(node) && !has_opcode(node, ONNX_GATHER) &&
	       count_bytes(first) > MAX_SPECULATIVE_BYTES;
}

static const char *find_weight_input_name(const Node *node)
{
	for (int i = 0; i < node->inputs.count; i++)
		if (node->inputs.at[i] && node->inputs.at[i]->weight)
			return node->inputs.at[i]->name;
	return nullptr;
}

/* Returns a constant if the result is small, a lazy constant if it is large, and nullptr if evaluation fails. */
static Value *fold_output(Rewriter *rewriter, const Value *output)
{
	Value *lazy_constant =
	        make_weight_value(&output->type, (Weight){ .stored = output->type, .lazy_value = output },
	                          find_weight_input_name(output->producer));
	int64_t bytes = count_bytes(&output->type);

	if (count_output_bytes(output->producer) > SMALL_BYTES && is_always_evaluable(output->producer))
		return lazy_constant;
	const Tensor *tensor = try_evaluate_constant(rewriter, lazy_constant);

	if (!tensor || bytes > SMALL_BYTES)
		return tensor ? lazy_constant : nullptr;
	Tensor *persistent = arena_memdup(tensor, sizeof *tensor);

	persistent->data = arena_memdup(tensor->data, (size_t)bytes);
	return intern_constant(rewriter->builder, persistent);
}

/* A node whose inputs are all constant -> its results, unless they would enlarge the model. */
static Values fold_constants(Rewriter *rewriter, const Node *node)
{
	if (!has_only_constant_inputs(node) || !has_evaluator(node) || node->outputs.count > MAX_LAZY_OUTPUTS)
		return NO_VALUES;
	int64_t output_bytes = count_output_bytes(node);

	if (output_bytes < 0 || output_bytes > get_max_output_bytes(rewriter, node) ||
	    count_lazy_nodes(node) > MAX_LAZY_NODES || is_expensive_to_fold(node))
		return NO_VALUES;
	Values results = values_new(node->outputs.count);

	for (int i = 0; i < node->outputs.count; i++)
		if (!(results.at[i] = fold_output(rewriter, node->outputs.at[i])))
			return NO_VALUES;
	return results;
}

const RewritePattern fold_rewrites[] = {
	{ OPCODES(ONNX_TRANSPOSE), TRAIT_RESHAPE, PATTERN(fold_weight_reshape) },
	{ OPCODES(ONNX_MUL), PATTERN(fold_weight_scale) },
	{ PATTERN(fold_constants) },
	{},
};
