/*
 * If-conversion: computes cheap results of both branches speculatively, and selects one with Where. In a runtime,
 * entering a subgraph costs far more than selecting a scalar.
 */
#include "builder/control.h"

constexpr int MAX_SPECULATED_NODES = 16;

static bool is_small(const Value *value)
{
	return value && is_static(&value->type) && count_elements(&value->type) <= MAX_SYMBOLIC_ELEMENTS;
}

static bool is_safe_gather(const Node *node)
{
	Ints indices;

	if (!has_opcode(node, ONNX_GATHER) || node->inputs.at[0]->type.rank != 1 ||
	    !try_get_ints(node->inputs.at[1], &indices))
		return false;
	for (int i = 0; i < indices.count; i++)
		if (indices.at[i] < 0 || indices.at[i] >= node->inputs.at[0]->type.dims[0])
			return false;
	return true;
}

/* Whether the nodes of `branch` that compute `value` are cheap and can't fail. Each decrements `node_budget`. */
static bool can_speculate(const Value *value, const Graph *branch, int *node_budget)
{
	if (!is_produced_in(value, branch))
		return true;

	const Node *node = value->producer;

	if (--*node_budget < 0 || (!has_any_opcode(node, ONNX_ADD, ONNX_SUB, ONNX_MUL, ONNX_NOT, ONNX_AND, ONNX_OR,
	                                           ONNX_CAST, ONNX_CONCAT, ONNX_SQUEEZE, ONNX_UNSQUEEZE) &&
	                           !is_safe_gather(node)))
		return false;
	for (int i = 0; i < node->inputs.count; i++)
		if (!is_small(node->inputs.at[i]) || !can_speculate(node->inputs.at[i], branch, node_budget))
			return false;
	return true;
}

static void hoist_value(const Value *value, Graph *branch)
{
	if (!is_produced_in(value, branch))
		return;
	for (int i = 0; i < value->producer->inputs.count; i++)
		hoist_value(value->producer->inputs.at[i], branch);
	add_to_graph(branch->parent, value->producer);
}

/* Hoists the values out of their branches, either all of them or none. */
static bool try_speculate(Values values, Graph *const branches[])
{
	int node_budget = MAX_SPECULATED_NODES;

	for (int i = 0; i < values.count; i++)
		if (!can_speculate(values.at[i], branches[i], &node_budget))
			return false;
	for (int i = 0; i < values.count; i++)
		hoist_value(values.at[i], branches[i]);
	return true;
}

/* If(condition, Pad(x, pads), x) -> Pad(x, pads * condition). */
static Value *emit_unconditional_pad(Builder *builder, Value *condition, Value *padded, Value *unpadded,
                                     Graph *const branches[2])
{
	const Node *node = padded->producer;

	if (!is_produced_in(padded, branches[0]) || !has_opcode(node, ONNX_PAD) || node->inputs.at[0] != unpadded ||
	    node->inputs.count < 2 || is_produced_in(get_input(node, 2), branches[0]) ||
	    is_produced_in(get_input(node, 3), branches[0]) || !try_speculate(VALUES(node->inputs.at[1]), branches))
		return nullptr;

	Values inputs = copy_values(node->inputs);
	Type joined = join_types(builder->model->symbols, &padded->type, &unpadded->type);

	inputs.at[1] = emit_mul(builder, inputs.at[1], emit_cast(builder, condition, DTYPE_INT64));

	Value *result = emit_op(builder, ONNX_PAD, inputs, node->attrs);

	return joined.rank == UNKNOWN_RANK ? result : assume_dims(builder, result, get_dims(&joined));
}

Value *try_if_conversion(Builder *builder, Value *condition, Values results, Graph *const branches[2])
{
	Value *then_value = results.at[0], *else_value = results.at[1];

	if (then_value == else_value)
		return then_value;
	if (count_elements(&then_value->type) == 1 && is_same_type(&then_value->type, &else_value->type) &&
	    try_speculate(results, branches))
		return emit_where(builder, condition, then_value, else_value);
	return has_bug(builder, BUG_IF_RESULT_OVERWRITTEN)
	               ? emit_unconditional_pad(builder, condition, then_value, else_value, branches)
	               : nullptr;
}

void remove_hoisted_nodes(Graph *branch)
{
	size_t count = 0;

	for_each(node, branch->nodes)
		if ((*node)->graph == branch)
			branch->nodes[count++] = *node;
	arrsetlen(branch->nodes, count);
}
