/* The inventory as JSON. pir-inventory(1) lists the keys. */
#include "tools/inventory/inventory.h"

static Json make_json_array(Json *items)
{
	return (Json){ .kind = JSON_ARRAY, .count = (int)arrlen(items), .items = items };
}

static Json encode_counter_keys(const Counter *counters)
{
	Json *keys = nullptr;

	for_each(entry, counters)
		arrput(keys, json_make_string(entry->key));
	return make_json_array(keys);
}

static Json encode_counters(const Counter *counters)
{
	Json counts = json_make_array((int)arrlen(counters));

	counts.kind = JSON_OBJECT;
	for (int i = 0; i < counts.count; i++) {
		counts.items[i] = json_make_int(counters[i].value);
		counts.items[i].key = counters[i].key;
	}
	return counts;
}

static Json encode_named_types(NamedType *values)
{
	Json *items = nullptr;

	for_each(value, values) {
		Json item = value->type;

		json_set(&item, "name", json_make_string(value->name));
		arrput(items, item);
	}
	return make_json_array(items);
}

static Json encode_blockers(Blocker *blockers)
{
	Json *items = nullptr;

	for_each(blocker, blockers) {
		Json item = json_make_object();

		json_set(&item, "op", json_make_string(blocker->op));
		json_set(&item, "count", json_make_int(blocker->count));
		json_set(&item, "scope", json_make_string(blocker->scope));
		json_set(&item, "line", json_make_int(blocker->line));
		json_set(&item, "reason", json_make_string(blocker->reason));
		arrput(items, item);
	}
	return make_json_array(items);
}

/* An in-place op counts as the op whose definition it shares. */
static bool uses_op_def(const ModelSummary *summary, const PaddleOpDef *op_def)
{
	for_each(entry, summary->ops)
		if (strncmp(entry->key, op_def->name, strlen(op_def->name)) == 0 &&
		    find_op_def(entry->key) == find_op_def(op_def->name))
			return true;
	return false;
}

static Json encode_target(const SubgraphTarget *subgraph)
{
	Json target = json_make_object();

	json_set(&target, "id", json_make_string(subgraph->id));
	json_set(&target, "label", json_make_string(subgraph->label));
	json_set(&target, "match", json_make_string(subgraph->match));
	return target;
}

static Json add_op_counts(Json object, const Counter *ops)
{
	json_set(&object, "op_count", json_make_int(sum_counters(ops)));
	json_set(&object, "op_types", encode_counter_keys(ops));
	json_set(&object, "op_counts", encode_counters(ops));
	return object;
}

static const Counter *get_target_ops(const Inventory *inventory, const ModelSummary *summary,
                                     const SubgraphTarget *target)
{
	return summary->error ? nullptr : summary->target_ops[target - inventory->targets];
}

static Json encode_covered_targets(const Inventory *inventory, const ModelSummary *summary)
{
	Json *items = nullptr;

	for_each(target, inventory->targets)
		if (get_target_ops(inventory, summary, target))
			arrput(items, add_op_counts(encode_target(target), get_target_ops(inventory, summary, target)));
	return make_json_array(items);
}

static Json encode_model(const Inventory *inventory, const ModelSummary *summary)
{
	Json model = json_make_object(), null = { .kind = JSON_NULL };

	json_set(&model, "model", json_make_string(summary->spec.name));
	json_set(&model, "model_dir", json_make_string(escape_string(summary->spec.path)));
	json_set(&model, "error", summary->error ? json_make_string(summary->error) : null);
	json_set(&model, "converts", json_make_bool(!summary->error && !summary->blockers));
	json_set(&model, "lowest_opset", summary->lowest_opset ? json_make_int(summary->lowest_opset) : null);
	json_set(&model, "blockers", encode_blockers(summary->blockers));
	json_set(&model, "inputs", encode_named_types(summary->inputs));
	json_set(&model, "outputs", encode_named_types(summary->outputs));
	json_set(&model, "parameter_count", json_make_int(summary->parameter_count));
	json_set(&model, "parameter_bytes", json_make_int(summary->parameter_bytes));
	json_set(&model, "op_count", json_make_int(sum_counters(summary->ops)));
	json_set(&model, "op_counts", encode_counters(summary->ops));
	json_set(&model, "operator_targets", encode_counter_keys(summary->ops));
	json_set(&model, "struct_names", encode_counter_keys(summary->scopes));
	json_set(&model, "subgraph_targets", encode_covered_targets(inventory, summary));
	return model;
}

static Json add_coverage(Json target, Json *covering_models)
{
	json_set(&target, "covered_by_models", make_json_array(covering_models));
	json_set(&target, "currently_covered", json_make_bool(covering_models));
	return target;
}

static Json encode_operator(const Inventory *inventory, const PaddleOpDef *op_def)
{
	bool is_direct = op_def->onnx_op && !op_def->lower;
	Json target = json_make_object(), *covering_models = nullptr;

	for_each(summary, inventory->summaries)
		if (uses_op_def(summary, op_def))
			arrput(covering_models, json_make_string(summary->spec.name));
	json_set(&target, "op_name", json_make_string(op_def->name));
	json_set(&target, "kind", json_make_string(is_direct ? "direct" : "lowered"));
	json_set(&target, "implementation", json_make_string(is_direct ? get_opcode_name(op_def->onnx_op) : "builder"));
	json_set(&target, "note", json_make_string(op_def->note ? op_def->note : ""));
	return add_coverage(target, covering_models);
}

static Json encode_subgraph(const Inventory *inventory, const SubgraphTarget *target)
{
	Json *covering_models = nullptr;

	for_each(summary, inventory->summaries) {
		Json model = json_make_object();

		json_set(&model, "model", json_make_string(summary->spec.name));
		if (get_target_ops(inventory, summary, target))
			arrput(covering_models, add_op_counts(model, get_target_ops(inventory, summary, target)));
	}
	return add_coverage(encode_target(target), covering_models);
}

static Json count_covered(Json *targets)
{
	int count = 0;

	for_each(target, targets)
		count += json_is(json_get_member(target, "currently_covered"), JSON_TRUE);
	return json_make_int(count);
}

Json encode_inventory(const Inventory *inventory)
{
	PaddleOpDef *op_defs = list_sorted_op_defs();
	Json *models = nullptr, *operators = nullptr, *subgraphs = nullptr, report = json_make_object(),
	     totals = json_make_object();
	Json *names = nullptr;
	int converting_count = 0;

	for_each(summary, inventory->summaries) {
		arrput(models, encode_model(inventory, summary));
		arrput(names, json_make_string(summary->spec.name));
		converting_count += !summary->error && !summary->blockers;
	}
	for_each(op_def, op_defs)
		arrput(operators, encode_operator(inventory, op_def));
	for_each(target, inventory->targets)
		arrput(subgraphs, encode_subgraph(inventory, target));
	json_set(&totals, "selected_models", make_json_array(names));
	json_set(&totals, "opset", json_make_int(inventory->options.opset));
	json_set(&totals, "converting_model_count", json_make_int(converting_count));
	json_set(&totals, "implemented_operator_target_count", json_make_int(arrlen(operators)));
	json_set(&totals, "covered_operator_target_count", count_covered(operators));
	json_set(&totals, "implemented_subgraph_target_count", json_make_int(arrlen(subgraphs)));
	json_set(&totals, "covered_subgraph_target_count", count_covered(subgraphs));
	json_set(&report, "models", make_json_array(models));
	json_set(&report, "operator_targets", make_json_array(operators));
	json_set(&report, "subgraph_targets", make_json_array(subgraphs));
	json_set(&report, "summary", totals);
	return report;
}
