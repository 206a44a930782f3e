/* Loop-invariant code motion. A node is hoisted only if the first iteration always runs it, or if it cannot fail. */
#include "passes/loop/control.h"

/* Whether `type` is proved to broadcast to `result`, apart from the last `ignored_axes` axes. */
static bool is_broadcastable(const Type *type, const Type *result, int ignored_axes)
{
	for (int from_end = 1 + ignored_axes; from_end <= type->rank; from_end++)
		if (type->dims[type->rank - from_end] != 1 &&
		    type->dims[type->rank - from_end] != result->dims[result->rank - from_end])
			return false;
	return true;
}

static bool can_broadcast_inputs(const Node *node, int ignored_axes)
{
	const Type *result = &node->outputs.at[0]->type;

	for (int i = 0; i < node->inputs.count; i++)
		if (node->inputs.at[i] && (node->inputs.at[i]->type.rank > result->rank ||
		                           !is_broadcastable(&node->inputs.at[i]->type, result, ignored_axes)))
			return false;
	return true;
}

static bool is_valid_matrix_product(const Node *node)
{
	const Type *left = &node->inputs.at[0]->type, *right = &node->inputs.at[1]->type;
	const Value *bias = get_input(node, 2);

	if (left->rank < 2 || right->rank < 2 ||
	    (bias && !is_broadcastable(&bias->type, &node->outputs.at[0]->type, 0)))
		return false;
	return left->dims[left->rank - 1 - !!get_int_attr(node, "transA", 0)] ==
	               right->dims[right->rank - 2 + !!get_int_attr(node, "transB", 0)] &&
	       can_broadcast_inputs(node, 2);
}

/* A Reshape with -1 fails if another dim is 0. */
static bool is_valid_reshape(Symbols *symbols, const Node *node)
{
	const Value *operand = get_input(node, 1);
	Ints shape_or_axes = NO_INTS;

	if (operand && !try_get_ints(operand, &shape_or_axes))
		return false;
	if (has_opcode(node, ONNX_RESHAPE) && ints_find(shape_or_axes, -1) >= 0 && ints_find(shape_or_axes, 0) >= 0)
		return false;
	return dim_product(symbols, get_dims(&node->inputs.at[0]->type)) ==
	       dim_product(symbols, get_dims(&node->outputs.at[0]->type));
}

/* A type annotation does not count: it may hold only under the conditions in which the node runs. */
static bool has_proved_types(const Node *node)
{
	for (int i = 0; i < node->inputs.count; i++)
		if (node->inputs.at[i] && node->inputs.at[i]->type.rank == UNKNOWN_RANK)
			return false;
	const Value *result = node->outputs.at[0];

	return node->outputs.count == 1 && result->type.dtype && result->type.rank != UNKNOWN_RANK &&
	       !result->is_declared;
}

static bool is_speculatable(Symbols *symbols, const Node *node)
{
	if (!has_proved_types(node))
		return false;
	if (has_trait(node, TRAIT_CANNOT_FAIL))
		return !has_trait(node, TRAIT_ELEMENTWISE) || node->inputs.count == 1 || can_broadcast_inputs(node, 0);
	if (has_any_opcode(node, ONNX_DIV, ONNX_POW, ONNX_LAYER_NORMALIZATION) &&
	    is_float(get_dtype(node->outputs.at[0])))
		return can_broadcast_inputs(node, 0);
	if (has_opcode(node, ONNX_MATMUL) || has_opcode(node, ONNX_GEMM))
		return is_valid_matrix_product(node);
	return has_any_opcode(node, ONNX_RESHAPE, ONNX_SQUEEZE, ONNX_UNSQUEEZE) && is_valid_reshape(symbols, node);
}

/* The body, or a branch in it that the first iteration takes. */
typedef struct {
	LoopView *loop;
	Graph *graph;
} HoistScope;

static bool is_invariant(void *context, Value *value)
{
	const HoistScope *scope = context;

	return !is_loop_variant(scope->loop, value) && !is_produced_in(value, scope->graph);
}

static bool try_hoist_node(HoistScope *scope, Node *node)
{
	LoopView *loop = scope->loop;

	if (!visit_used_values(node, is_invariant, scope) || is_random(node) ||
	    !(loop->has_first_iteration || is_speculatable(loop->rewriter->model->symbols, node)))
		return false;
	add_to_graph(loop->rewriter->builder->graph, node);
	loop->has_changed = true;
	return true;
}

/* Hoists an If result that is `computed` in the first iteration, and later is recomputed or carried in `cached`. */
static void hoist_cached_result(HoistScope *scope, Value **result, Value *computed, Value *cached)
{
	LoopView *loop = scope->loop;
	int index = find_carried_index(loop, skip_identities(cached));

	if (index < 0 || skip_identities(*get_carried(loop, index).next) != *result || !is_invariant(scope, computed) ||
	    computed->type.is_sequence)
		return;
	(*result)->is_declared = false;
	(*result)->type = computed->type;
	redefine_value(loop->rewriter, result, computed);
	loop->has_changed = true;
}

static void hoist_from_scope(HoistScope *scope);

static void hoist_from_if(LoopView *loop, Node *node)
{
	int64_t bool_value;

	if (!try_evaluate_in_first_iteration(loop, node->inputs.at[0], &bool_value))
		return;
	HoistScope first_branch = { loop, get_branch(node, bool_value) };

	hoist_from_scope(&first_branch);
	for (int i = 0; i < node->outputs.count; i++)
		hoist_cached_result(&first_branch, &node->outputs.at[i], first_branch.graph->outputs[i],
		                    get_branch(node, !bool_value)->outputs[i]);
}

static void hoist_from_scope(HoistScope *scope)
{
	Graph *graph = scope->graph;
	size_t remaining_count = 0;

	for_each(node, graph->nodes) {
		if (try_hoist_node(scope, *node))
			continue;
		if (graph == scope->loop->body && has_opcode(*node, ONNX_IF))
			hoist_from_if(scope->loop, *node);
		graph->nodes[remaining_count++] = *node;
	}
	arrsetlen(graph->nodes, remaining_count);
}

void hoist_invariants(LoopView *loop)
{
	hoist_from_scope(&(HoistScope){ loop, loop->body });
}
