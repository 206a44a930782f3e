#include "onnx/ir/verify.h"

#ifdef SANITIZED
constexpr bool VERIFIES_PASSES = true;
#else
constexpr bool VERIFIES_PASSES = false;
#endif

typedef enum : uint8_t { UNDEFINED, IN_SCOPE, OUT_OF_SCOPE } ValueState;

typedef struct {
	const char *pass;
	SIDE_TABLE(ValueState) states;
} Verifier;

/* `node` is nullptr for an input or an output of a graph. */
[[noreturn]] static void reject_graph(const Verifier *verifier, const Node *node, const char *reason)
{
	raise_internal_error("invalid graph after %s: %s %s", verifier->pass, node ? get_op_name(node) : "a graph",
	                     reason);
}

static void verify_definition(Verifier *verifier, const Node *node, const Value *value)
{
	if (value->producer != node)
		reject_graph(verifier, node, "defines a value that has another producer");
	if (SIDE_ENTRY(&verifier->states, value) != UNDEFINED)
		reject_graph(verifier, node, "defines a value that is already defined");
	SIDE_ENTRY(&verifier->states, value) = IN_SCOPE;
}

static void verify_use(Verifier *verifier, const Node *node, const Value *value)
{
	if (!value || (!value->producer && (value->constant || value->weight)))
		return;
	if (SIDE_ENTRY(&verifier->states, value) == UNDEFINED)
		reject_graph(verifier, node, "uses a value before its definition");
	if (SIDE_ENTRY(&verifier->states, value) == OUT_OF_SCOPE)
		reject_graph(verifier, node, "uses a value that is out of scope");
}

static void close_scope(Verifier *verifier, const Graph *graph)
{
	for_each(input, graph->inputs)
		SIDE_ENTRY(&verifier->states, *input) = OUT_OF_SCOPE;
	for_each(node, graph->nodes)
		for (int i = 0; i < (*node)->outputs.count; i++)
			SIDE_ENTRY(&verifier->states, (*node)->outputs.at[i]) = OUT_OF_SCOPE;
}

static void verify_graph(Verifier *verifier, const Graph *graph)
{
	for_each(input, graph->inputs)
		verify_definition(verifier, nullptr, *input);
	for_each(item, graph->nodes) {
		const Node *node = *item;

		if (node->graph != graph)
			reject_graph(verifier, node, "links to another graph than the one that holds it");
		for (int i = 0; i < node->inputs.count; i++)
			verify_use(verifier, node, node->inputs.at[i]);
		for_each_body(body, node) {
			if (body->graph->parent != graph)
				reject_graph(verifier, node, "has a body that links to another parent");
			verify_graph(verifier, body->graph);
		}
		for (int i = 0; i < node->outputs.count; i++)
			verify_definition(verifier, node, node->outputs.at[i]);
	}
	for_each(output, graph->outputs)
		verify_use(verifier, nullptr, *output);
	close_scope(verifier, graph);
}

void verify_model(const Model *model, const char *pass)
{
	verify_graph(&(Verifier){ .pass = pass }, model->graph);
}

void verify_after_pass(Model *model, const char *pass)
{
	if (!VERIFIES_PASSES)
		return;
	/* A pass may remove the operands of a dead node. */
	eliminate_dead_nodes(model);
	verify_model(model, pass);
}
