#include "tools/inventory/inventory.h"

static ModelSpec *list_requested_models(const InventoryRequest *request)
{
	ModelSpec *specs = nullptr;

	for_each(manifest, request->manifests)
		add_model_specs(&specs, *manifest, true);
	for (char **path = request->paths; *path; path++)
		add_model_specs(&specs, *path, false);
	if (!request->manifests && !*request->paths)
		add_model_specs(&specs, "-", false);
	return select_model_specs(specs, request->names);
}

static void write_report(const InventoryRequest *request, Json report, Stream output)
{
	if (request->writes_json) {
		JsonWriter *writer = json_create_writer(true);

		json_put(writer, &report);
		json_end_line(writer);
		json_flush(writer, output);
	} else {
		write_table(&report, request->lists_scopes, output);
	}
	flush_output(output);
}

bool write_inventory(const InventoryRequest *request, Stream output)
{
	Inventory inventory = { .options.opset = request->opset,
		                .shows_scopes = request->writes_json || request->lists_scopes };
	ModelSpec *specs = list_requested_models(request);
	bool are_all_readable = true;

	if (request->targets)
		inventory.targets = read_targets(request->targets);
	for_each(spec, specs) {
		ModelSummary summary = summarize_model(*spec, &inventory, arrlen(specs) == 1);

		if (summary.error)
			print_notice("%s: %s", summary.spec.name, summary.error);
		are_all_readable &= !summary.error;
		arrput(inventory.summaries, summary);
	}
	write_report(request, encode_inventory(&inventory), output);
	return are_all_readable;
}
