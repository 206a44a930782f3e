/* Fuzzes pir-inventory's manifest reader or, if the input is not JSON, the reader of inference.yml. */
#include "fuzz.h"

#include "paddle/side_files.h"
#include "tools/inventory/inventory.h"

static bool is_json(Bytes input)
{
	return input.len && *input.data == '{';
}

/* The directories that the manifest names are not opened, because they could be any path. */
static void read_manifest(const char *path)
{
	ModelSpec *specs = nullptr;
	const char **names = nullptr;

	add_model_specs(&specs, path, false);
	arrput(names, "tiny");

	Inventory inventory = { .options.opset = DEFAULT_OPSET, .targets = read_targets(path) };
	ModelSpec spec = { select_model_specs(specs, names)->name, "examples/tiny" };

	arrput(inventory.summaries, summarize_model(spec, &inventory, true));

	Json report = encode_inventory(&inventory);

	json_serialize(&report);
	write_table(&report, true, open_memory_output());
}

static void read_configuration(const char *path)
{
	Store *store = open_directory(get_directory(path));

	read_side_files(&(ModelFiles){ .store = store, .directory = "", .stem = "inference" }, nullptr);
}

void fuzz_input(Bytes input)
{
	if (is_json(input))
		read_manifest(write_scratch_file("manifest.json", input));
	else
		read_configuration(write_scratch_file("inference.yml", input));
}

Bytes mutate_input(Bytes input)
{
	const char **tokens = nullptr;

	if (!is_json(input))
		raise_error("YAML is mutated as bytes");
	arrput(tokens, "");
	arrput(tokens, "/Head/");
	arrput(tokens, "\033[2J");
	return mutate_json(input, tokens);
}
