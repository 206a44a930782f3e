#include "onnx/ir/verify.h"
#include "passes/precision/fp16_plan.h"
#include "passes/rewriter/annotations.h"

static bool has_matching_node(const Graph *graph, const char *name)
{
	for_each(node, graph->nodes) {
		if (has_op_or_scope(*node, name))
			return true;
		for_each_body(body, *node)
			if (has_matching_node(body->graph, name))
				return true;
	}
	return false;
}

static Tensor *convert_tensor_to_fp16(const Tensor *tensor)
{
	Type type = tensor->type;

	type.dtype = DTYPE_FLOAT16;
	Tensor *result = tensor_new(&type);

	convert_to_float16(tensor->data, result->data, tensor->count);
	return result;
}

static void convert_attrs_to_fp16(Node *node)
{
	if (has_opcode(node, ONNX_CAST))
		set_attr(node, INT_ATTR("to", DTYPE_FLOAT16));
	if (has_opcode(node, ONNX_CONSTANT_OF_SHAPE)) {
		const Attr *fill = find_attr(node, "value", ATTR_TENSOR);
		Type scalar_type = make_type(DTYPE_FLOAT16, INTS(1));

		set_attr(node,
		         TENSOR_ATTR("value", fill ? convert_tensor_to_fp16(fill->tensor) : tensor_new(&scalar_type)));
	}
}

static void convert_results_to_fp16(const PrecisionGroup *group)
{
	for_each(result, group->results)
		(*result)->value->type.dtype = DTYPE_FLOAT16;
	if (group->node && group->results)
		convert_attrs_to_fp16(group->node);
}

static Value *convert_value(const Fp32Value *fp32, DType dtype)
{
	Value *x = fp32->value, *result;

	if (fp32->producer) {
		Node *cast = node_new(ONNX_CAST, VALUES(x), ATTRS(INT_ATTR("to", dtype)), 1);

		cast->scope = x->producer ? x->producer->scope : nullptr;
		result = cast->outputs.at[0];
	} else {
		result = x->constant ? make_constant_value(convert_tensor_to_fp16(x->constant)) : value_new(x->type);
		result->weight = x->weight;
		result->name = x->name;
	}
	result->type = x->type;
	result->type.dtype = dtype;
	return result;
}

static void convert_operands(const PrecisionGroup *group)
{
	DType dtype = group->keeps_fp32 ? DTYPE_FLOAT32 : DTYPE_FLOAT16;

	for_each(operand, group->operands) {
		Fp32Value *fp32 = operand->fp32;

		/* Cast accepts both dtypes. */
		if (fp32->value->type.dtype == dtype || has_opcode(group->node, ONNX_CAST))
			continue;
		if (!fp32->converted)
			fp32->converted = convert_value(fp32, dtype);
		*operand->slot = fp32->converted;
	}
}

static void insert_cast(Fp16Plan *plan, Graph *graph, const Value *value)
{
	const Fp32Value *fp32 = SIDE_ENTRY(&plan->fp32_by_value, value);

	if (fp32 && fp32->converted)
		add_to_graph(graph, fp32->converted->producer);
}

/* Each Cast directly follows the definition of its input, so all consumers share it and no inner loop repeats it. */
static void insert_casts(Fp16Plan *plan, Graph *graph)
{
	Node **nodes = graph->nodes;

	graph->nodes = nullptr;
	for_each(input, graph->inputs)
		insert_cast(plan, graph, *input);
	for_each(item, nodes) {
		Node *node = *item;

		arrput(graph->nodes, node);
		for (int i = 0; i < node->outputs.count; i++)
			insert_cast(plan, graph, node->outputs.at[i]);
		for_each_body(body, node)
			insert_casts(plan, body->graph);
	}
}

static void infer_types(Rewriter *rewriter)
{
	const Type *output_types = annotate_outputs(rewriter->model);

	rewrite_model(rewriter);
	restore_output_types(rewriter->model, output_types);
	count_live_uses(rewriter->model, &rewriter->use_counts);
}

void convert_model_to_fp16(Model *model, const Fp16Options *options)
{
	static const RewritePattern *const no_patterns[] = { nullptr };
	Rewriter *rewriter = rewriter_new(model, &default_target, no_patterns, false);

	for_each(name, options->fp32_selectors)
		if (!has_matching_node(model->graph, *name))
			raise_error("--keep-float32: no ONNX op or scope matches '%s'; onnx-dump shows them", *name);
	infer_types(rewriter);
	Fp16Plan plan = build_precision_groups(rewriter, options);

	close_weights(&rewriter->weights);
	propagate_fp32(&plan);
	for_each(group, plan.groups)
		if (!(*group)->keeps_fp32)
			convert_results_to_fp16(*group);
	for_each(group, plan.groups)
		convert_operands(*group);
	insert_casts(&plan, model->graph);
	verify_after_pass(model, "float16 conversion");
}
