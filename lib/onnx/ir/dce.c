#include "onnx/ir/graph.h"

static bool is_used(UseCounts *counts, const Node *node)
{
	for (int i = 0; i < node->outputs.count; i++)
		if (SIDE_ENTRY(counts, node->outputs.at[i]))
			return true;
	return false;
}

/* In reverse order, every use of a value is counted before its producer is visited. */
static void eliminate_in_graph(UseCounts *counts, Graph *graph)
{
	ptrdiff_t first_live = arrlen(graph->nodes);

	for_each(output, graph->outputs)
		SIDE_ENTRY(counts, *output)++;
	for (ptrdiff_t index = first_live; index-- > 0;) {
		Node *node = graph->nodes[index];

		if (!is_used(counts, node))
			continue;
		graph->nodes[--first_live] = node;
		for (int i = 0; i < node->inputs.count; i++)
			if (node->inputs.at[i])
				SIDE_ENTRY(counts, node->inputs.at[i])++;
		for_each_body(body, node)
			eliminate_in_graph(counts, body->graph);
	}
	if (first_live > 0)
		arrdeln(graph->nodes, 0, (size_t)first_live);
}

void count_live_uses(Model *model, UseCounts *counts)
{
	CLEAR_SIDE_TABLE(counts);
	eliminate_in_graph(counts, model->graph);
}

void eliminate_dead_nodes(Model *model)
{
	count_live_uses(model, &(UseCounts){});
}
