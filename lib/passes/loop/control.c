#include "passes/loop/control.h"

#include "builder/control.h"
#include "onnx/ir/verify.h"

constexpr int MAX_CONDITIONS = 8;

int count_carried(const LoopView *loop)
{
	return loop->node->inputs.count - 2;
}

CarriedValue get_carried(const LoopView *loop, int index)
{
	return (CarriedValue){ &loop->node->inputs.at[2 + index], &loop->body->inputs[2 + index],
		               &loop->body->outputs[1 + index], &loop->node->outputs.at[index] };
}

static int find_body_input_index(LoopView *loop, const Value *value)
{
	ptrdiff_t entry = value->producer || value->constant || value->weight ? -1 : hmgeti(loop->input_indices, value);

	return entry < 0 ? -1 : loop->input_indices[entry].value;
}

int find_carried_index(LoopView *loop, const Value *value)
{
	return find_body_input_index(loop, value) - 2;
}

bool is_loop_variant(LoopView *loop, const Value *value)
{
	return value->producer ? value->producer->graph == loop->body : find_body_input_index(loop, value) >= 0;
}

void redefine_value(Rewriter *rewriter, Value **slot, Value *value)
{
	Node *copy = node_new(ONNX_IDENTITY, VALUES(value), NO_ATTRS, 1);
	Value *old = *slot, *unused = copy->outputs.at[0];

	unused->producer = old->producer;
	unused->type = old->type;
	*slot = unused;
	copy->outputs.at[0] = old;
	old->producer = copy;
	old->elements = nullptr;
	SIDE_ENTRY(&rewriter->use_counts, value)++;
	add_to_graph(rewriter->builder->graph, copy);
}

void redefine_loop_result(LoopView *loop, Value **result, Value *value)
{
	redefine_value(loop->rewriter, result, value);
	arrput(loop->epilogue, arrpop(loop->rewriter->builder->graph->nodes));
	loop->has_changed = true;
}

Value *skip_identities(Value *value)
{
	while (has_opcode(value->producer, ONNX_IDENTITY))
		value = value->producer->inputs.at[0];
	return value;
}

Value **list_loop_conditions(const LoopView *loop)
{
	Value **conditions = nullptr;

	/* A Loop without a condition input ignores the condition output of its body. */
	if (get_input(loop->node, 1))
		arrput(conditions, loop->body->outputs[0]);
	for (ptrdiff_t i = 0; i < arrlen(conditions) && arrlen(conditions) < MAX_CONDITIONS; i++) {
		const Node *node = conditions[i]->producer;

		if (has_any_opcode(node, ONNX_AND, ONNX_IDENTITY, ONNX_SQUEEZE, ONNX_RESHAPE))
			arrput(conditions, node->inputs.at[0]);
		if (has_opcode(node, ONNX_AND))
			arrput(conditions, node->inputs.at[1]);
	}
	return conditions;
}

bool visit_used_values(const Node *node, bool (*visit)(void *context, Value *value), void *context)
{
	for (int i = 0; i < node->inputs.count; i++)
		if (node->inputs.at[i] && !visit(context, node->inputs.at[i]))
			return false;
	for_each_body(body, node) {
		for_each(inner, body->graph->nodes)
			if (!visit_used_values(*inner, visit, context))
				return false;
		for_each(output, body->graph->outputs)
			if (!visit(context, *output))
				return false;
	}
	return true;
}

/* At older opsets, some Ifs are emitted as such loops. */
static bool has_at_most_one_iteration(const Node *node)
{
	int64_t trip_count;

	return get_input(node, 0) && try_get_int(get_input(node, 0), &trip_count) && trip_count <= 1;
}

static const struct {
	const char *name;
	void (*run)(LoopView *loop);
} loop_passes[] = {
	{ "simplify_induction_variables", simplify_induction_variables },
	{ "propagate_constant_carried", propagate_constant_carried },
	{ "hoist_invariants", hoist_invariants },
	{ "eliminate_dead_carried", eliminate_dead_carried },
	{ "infer_invariant_dims", infer_invariant_dims },
};

static bool run_loop_passes(Rewriter *rewriter, Node *node)
{
	bool is_branch = has_at_most_one_iteration(node), has_changed = false;
	LoopView loop = { rewriter, node, find_attr(node, "body", ATTR_GRAPH)->graph,
		          .has_first_iteration = has_first_iteration(get_input(node, 0), get_input(node, 1)) };

	for (int i = 0; i < arrlen(loop.body->inputs); i++)
		hmput(loop.input_indices, loop.body->inputs[i], i);
	for (size_t i = 0; i < countof(loop_passes) && !is_branch; i++) {
		loop.has_changed = false;
		loop_passes[i].run(&loop);
		if (loop.has_changed)
			trace_rewrite(rewriter, loop_passes[i].name, node);
		has_changed |= loop.has_changed;
	}
	arrput(rewriter->builder->graph->nodes, node);
	for_each(epilogue_node, loop.epilogue)
		arrput(rewriter->builder->graph->nodes, *epilogue_node);
	return has_changed;
}

/* Inner bodies come first, so that a node hoisted from an inner loop can also leave the outer loop. */
static bool simplify_graph_control_flow(Rewriter *rewriter, Graph *graph)
{
	Node **nodes = graph->nodes;
	bool has_changed = false;

	graph->nodes = nullptr;
	arrsetcap(graph->nodes, arrlenu(nodes));
	for_each(item, nodes) {
		Node *node = *item;

		for_each_body(body, node)
			has_changed |= simplify_graph_control_flow(rewriter, body->graph);
		rewriter->builder->graph = graph;
		rewriter->builder->scope = node->scope;
		if (has_opcode(node, ONNX_IF) && simplify_if_outputs(rewriter, node)) {
			has_changed = true;
			trace_rewrite(rewriter, "simplify_if_outputs", node);
		}
		if (has_opcode(node, ONNX_LOOP))
			has_changed |= run_loop_passes(rewriter, node);
		else if (node->outputs.count)
			arrput(graph->nodes, node);
	}
	return has_changed;
}

static bool has_control_flow(const Graph *graph)
{
	for_each(node, graph->nodes)
		if (has_any_opcode(*node, ONNX_LOOP, ONNX_IF))
			return true;
	return false;
}

bool simplify_control_flow(Rewriter *rewriter)
{
	if (!has_control_flow(rewriter->model->graph))
		return false;
	begin_pass(rewriter);

	bool has_changed = simplify_graph_control_flow(rewriter, rewriter->model->graph);

	verify_after_pass(rewriter->model, "control flow simplification");
	return has_changed;
}
