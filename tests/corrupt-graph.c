/*
 * For test_ir.py: corrupts the graph of a node stream as the argument says, and runs the verifier on it. The graph must
 * be a node, an If that reads its result in a node of the first branch, and a third node.
 */
#include "cli/main.h"
#include "onnx/ir/verify.h"
#include "onnx/serialize/stream.h"

static void corrupt_graph(Graph *graph, const char *kind)
{
	Node *first = graph->nodes[0], *branching = graph->nodes[1], *last = graph->nodes[2];
	Graph *branch = get_branch(branching, true);

	if (is_same_string(kind, "order")) {
		graph->nodes[0] = branching;
		graph->nodes[1] = first;
	} else if (is_same_string(kind, "duplicate")) {
		arrput(graph->nodes, first);
	} else if (is_same_string(kind, "scope")) {
		last->inputs.at[0] = branch->outputs[0];
	} else if (is_same_string(kind, "producer")) {
		first->outputs.at[0]->producer = last;
	} else if (is_same_string(kind, "graph")) {
		last->graph = branch;
	} else if (is_same_string(kind, "parent")) {
		branch->parent = nullptr;
	}
}

static int run(int argc, char **argv)
{
	thread_context.program_name = "corrupt-graph";
	if (argc != 2)
		raise_error("expected one argument, the kind of corruption");

	Model *model = read_model(open_input(nullptr));

	corrupt_graph(model->graph, argv[1]);
	verify_model(model, "the test");
	return 0;
}

int main(int argc, char **argv)
{
	return run_main(run, argc, argv);
}
