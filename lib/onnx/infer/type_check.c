#include "onnx/infer/type_check.h"

#include "onnx/infer/infer.h"

typedef struct {
	Value *value;
	Value original;
} SavedValue;

typedef struct {
	Model *model;
	Node *node;
	SavedValue *saved; /* inference modifies the values, so they are restored afterwards */
} TypeCheck;

static void infer_current_node(void *context)
{
	TypeCheck *check = context;

	infer_node(check->model, check->node);
}

/* A body that never runs may have other contradictions, which ONNX's checker does not see. */
static bool is_checked_by_onnx(const Node *node)
{
	return has_any_opcode(node, ONNX_ADD, ONNX_AND, ONNX_CONCAT, ONNX_DIV, ONNX_EQUAL, ONNX_GATHER, ONNX_GEMM,
	                      ONNX_GREATER, ONNX_IF, ONNX_LESS, ONNX_LOOP, ONNX_MATMUL, ONNX_MAX, ONNX_MIN, ONNX_MUL,
	                      ONNX_OR, ONNX_SQUEEZE, ONNX_SUB, ONNX_TRANSPOSE, ONNX_UNSQUEEZE, ONNX_WHERE);
}

static void check_node_types(TypeCheck *check, Node *node)
{
	ptrdiff_t first = arrlen(check->saved);

	for (int i = 0; i < node->outputs.count; i++) {
		arrput(check->saved, ((SavedValue){ node->outputs.at[i], *node->outputs.at[i] }));
		node->outputs.at[i]->is_declared = false;
	}
	check->node = node;

	const Error *failure = try_call(ERROR_INPUT, infer_current_node, check);

	if (failure && is_checked_by_onnx(node))
		reraise_error(failure);
	for (int i = 0; i < node->outputs.count; i++) {
		Value *output = node->outputs.at[i];
		Type inferred = failure ? (Type){ .rank = UNKNOWN_RANK } : output->type;

		/* Like ONNX's checker, this propagates types but no constants. */
		*output = check->saved[first + i].original;
		if (are_types_contradictory(&output->type, &inferred))
			raise_error("%s computes %s for '%s', which is declared as %s", get_op_name(node),
			            format_type(&inferred), output->name ? output->name : "",
			            format_type(&output->type));
		refine_declared_type(&output->type, &inferred);
	}
}

static void check_graph(TypeCheck *check, const Graph *graph)
{
	for_each(node, graph->nodes) {
		for_each_body(body, *node)
			check_graph(check, body->graph);
		check_node_types(check, *node);
	}
}

void check_declared_types(Model *model)
{
	TypeCheck check = { .model = model };
	bool has_bodies = false;

	for_each(node, model->graph->nodes)
		has_bodies |= find_next_body(*node, (*node)->attrs.at) != nullptr;
	if (has_bodies)
		check_graph(&check, model->graph);
	for_each(saved, check.saved)
		*saved->value = saved->original;
}
