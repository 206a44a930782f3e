#include <limits.h>

#include "cli/command.h"
#include "cli/main.h"
#include "tools/inventory/inventory.h"

static int run(int argc, char **argv)
{
	InventoryRequest request = { .opset = DEFAULT_OPSET };
	const char *opset = nullptr;
	const Option options[] = {
		{ "json", 'j', .help = "write JSON instead of a table", .flag = &request.writes_json },
		{ "manifest", 0, "FILE", "the models of a manifest, which can also be an operand",
		  .texts = &request.manifests },
		{ "models", 'm', "NAME,...", "only these models of the manifest", .texts = &request.names },
		{ "targets", 't', "FILE", "report on the subgraph_targets in FILE", .text = &request.targets },
		{ "opset", 0, "N", "the opset to try (default 17)", .text = &opset },
		{ "scopes", 's', .help = "list every scope in the table", .flag = &request.lists_scopes },
		{},
	};
	const Command command = {
		.name = "pir-inventory",
		.synopsis = "[OPTION]... [OPS|MODEL|MANIFEST]...",
		.summary = "Report what Paddle models use, and whether they convert. No weights are needed.",
		.options = options,
		.max_operands = INT_MAX,
	};

	request.paths = parse_command(&command, argc, argv);
	if (opset)
		request.opset = (int)parse_option_number("--opset", opset, MIN_OPSET, MAX_OPSET);
	return write_inventory(&request, open_standard_output(false)) ? 0 : 1;
}

int main(int argc, char **argv)
{
	return run_main(run, argc, argv);
}
