/*
 * C does not specify the evaluation order of function arguments, and GCC and Clang differ. So the model must not depend
 * on the order in which a lowering creates its nodes.
 */
#include <stdlib.h>

#include "onnx/ir/verify.h"

constexpr int UNVISITED = 0;
constexpr int IN_PROGRESS = -1;

typedef struct {
	int topo_index; /* from 1 */
	bool ends_group;
} NodeOrder;

typedef struct {
	int topo_index;
	Node *node;
} SortKey;

typedef struct {
	SIDE_TABLE(NodeOrder) orders;
	Node **stack;
	SortKey *keys;
} Sorter;

void end_node_group(Graph *graph)
{
	Graph *main_graph = graph;

	while (main_graph->parent)
		main_graph = main_graph->parent;
	if (arrlen(graph->nodes))
		arrput(main_graph->group_ends, arrlast(graph->nodes));
}

static void push_producers(Sorter *sorter, Value **values, ptrdiff_t count)
{
	while (count-- > 0) {
		Node *producer = values[count] ? values[count]->producer : nullptr;

		if (producer && SIDE_ENTRY(&sorter->orders, producer).topo_index == UNVISITED)
			arrput(sorter->stack, producer);
	}
}

/* A post-order traversal from the outputs. It is iterative, because a chain can be too long for recursion. */
static void number_nodes(Sorter *sorter, const Graph *graph)
{
	int node_count = 0;

	push_producers(sorter, graph->outputs, arrlen(graph->outputs));
	while (arrlen(sorter->stack)) {
		Node *node = arrlast(sorter->stack);
		int *topo_index = &SIDE_ENTRY(&sorter->orders, node).topo_index;

		if (*topo_index != UNVISITED) {
			if (*topo_index == IN_PROGRESS)
				*topo_index = ++node_count;
			(void)arrpop(sorter->stack);
			continue;
		}
		*topo_index = IN_PROGRESS;
		for_each_body(body, node)
			push_producers(sorter, body->graph->outputs, arrlen(body->graph->outputs));
		push_producers(sorter, node->inputs.at, node->inputs.count);
	}
}

static int compare_keys(const void *a, const void *b)
{
	return ((const SortKey *)a)->topo_index - ((const SortKey *)b)->topo_index;
}

static void sort_group(Sorter *sorter, Node **nodes, size_t count)
{
	if (count < 2)
		return;
	arrsetlen(sorter->keys, count);
	for (size_t i = 0; i < count; i++)
		sorter->keys[i] = (SortKey){ SIDE_ENTRY(&sorter->orders, nodes[i]).topo_index, nodes[i] };
	qsort(sorter->keys, count, sizeof(SortKey), compare_keys);
	for (size_t i = 0; i < count; i++)
		nodes[i] = sorter->keys[i].node;
}

static void sort_groups(Sorter *sorter, Graph *graph)
{
	size_t live_count = 0, group_start = 0;

	for_each(item, graph->nodes) {
		Node *node = *item;
		NodeOrder order = SIDE_ENTRY(&sorter->orders, node);

		if (order.topo_index != UNVISITED) {
			graph->nodes[live_count++] = node;
			for_each_body(body, node)
				sort_groups(sorter, body->graph);
		}
		if (order.ends_group || item == &arrlast(graph->nodes)) {
			sort_group(sorter, graph->nodes + group_start, live_count - group_start);
			group_start = live_count;
		}
	}
	arrsetlen(graph->nodes, live_count);
}

void sort_nodes_topologically(Model *model)
{
	Sorter sorter = {};

	for_each(node, model->graph->group_ends)
		SIDE_ENTRY(&sorter.orders, *node).ends_group = true;
	model->graph->group_ends = nullptr;
	number_nodes(&sorter, model->graph);
	sort_groups(&sorter, model->graph);
	verify_after_pass(model, "lowering");
}
