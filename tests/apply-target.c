/* For test_ir.py: applies the workarounds of a target to a node stream. The argument is the target's mask of bugs. */
#include <stdlib.h>

#include "cli/main.h"
#include "onnx/serialize/stream.h"
#include "passes/rewriter/rewriter.h"

static int run(int argc, char **argv)
{
	static const RewritePattern *const no_patterns[] = { nullptr };
	Target target = default_target;

	thread_context.program_name = "apply-target";
	if (argc != 2)
		raise_error("expected one argument, the mask of bugs");
	target.bugs = strtoull(argv[1], nullptr, 10);

	Stream output = open_node_output();
	Model *model = read_model(open_input(nullptr));

	rewrite_model(rewriter_new(model, &target, no_patterns, false));
	write_model(model, output);
	close_standard_output();
	return 0;
}

int main(int argc, char **argv)
{
	return run_main(run, argc, argv);
}
