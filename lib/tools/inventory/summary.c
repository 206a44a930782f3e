/* Summarizes one model. */
#include "tools/inventory/inventory.h"

#include <stdlib.h>

#include "frontend/load.h"
#include "tools/infer.h"

typedef struct {
	ModelSummary summary;
	const Inventory *inventory;
} SummaryTask;

static void increment_counter(Counter **counters, const char *name)
{
	ptrdiff_t index = shgeti(*counters, name);

	if (index < 0)
		shput(*counters, name, 1);
	else
		(*counters)[index].value++;
}

static int compare_keys(const void *a, const void *builder)
{
	return strcmp(((const Counter *)a)->key, ((const Counter *)builder)->key);
}

/* Converts a map to an array. */
static Counter *list_counters(Counter *map)
{
	Counter *list = nullptr;

	for (ptrdiff_t i = 0; i < shlen(map); i++)
		arrput(list, map[i]);
	return list;
}

static Counter *sort_counters(Counter *map)
{
	Counter *list = list_counters(map);

	if (list)
		qsort(list, arrlenu(list), sizeof *list, compare_keys);
	return list;
}

int64_t sum_counters(const Counter *counters)
{
	int64_t total = 0;

	for_each(entry, counters)
		total += entry->value;
	return total;
}

static void count_ops(SummaryTask *task, const Block *block)
{
	ModelSummary *summary = &task->summary;

	for_each(entry, block->ops) {
		const PirOp *op = *entry;

		increment_counter(&summary->ops, op->name);
		if (*op->scope)
			increment_counter(&summary->scopes, op->scope);
		for_each(target, task->inventory->targets)
			if (strstr(op->scope, target->match))
				increment_counter(&summary->target_ops[target - task->inventory->targets], op->name);
		for_each(body, op->blocks)
			count_ops(task, *body);
	}
}

static void summarize_lowering(ModelSummary *summary, const Lowering *lowering)
{
	for_each(refusal, lowering->refusals) {
		const PirOp *op = refusal->first;

		arrput(summary->blockers,
		       ((Blocker){ op->name, op->scope, refusal->reason, op->line, refusal->count }));
	}
	summary->lowest_opset = find_min_opset(lowering);
	for_each(input, lowering->model->graph->inputs)
		arrput(summary->inputs,
		       ((NamedType){ (*input)->name, encode_inferred_type(lowering, &(*input)->type) }));
	for_each(fetch, lowering->fetches)
		arrput(summary->outputs,
		       ((NamedType){ fetch->name, encode_inferred_type(lowering, &fetch->value->type) }));
}

static void count_parameters(ModelSummary *summary, const Block *top)
{
	Counter *seen = nullptr;

	for_each(op, top->ops) {
		if (!is_same_string((*op)->name, "parameter") || arrlen((*op)->results) != 1 ||
		    !json_is(json_get_member(&(*op)->attrs, "persistable"), JSON_TRUE) ||
		    shget(seen, get_name_attr(*op)))
			continue;

		Type type = make_type((*op)->results[0]->recorded_type.dtype, (*op)->results[0]->recorded_type.dims);

		increment_counter(&seen, get_name_attr(*op));
		summary->parameter_count++;
		summary->parameter_bytes = checked_add(summary->parameter_bytes, max_int(count_bytes(&type), 0));
	}
}

static void run_summary_task(void *context)
{
	SummaryTask *task = context;
	ModelSummary *summary = &task->summary;
	Program *program = load_program(
	        &(ModelRequest){ .path = summary->spec.path, .skips_weights = true, .skips_side_files = true });

	summary->target_ops = NEW_ARRAY(Counter *, arrlen(task->inventory->targets));
	count_ops(task, program->top);
	summary->ops = sort_counters(summary->ops);
	summary->scopes =
	        task->inventory->shows_scopes ? sort_counters(summary->scopes) : list_counters(summary->scopes);
	for (ptrdiff_t i = 0; i < arrlen(task->inventory->targets); i++)
		summary->target_ops[i] = sort_counters(summary->target_ops[i]);
	count_parameters(summary, program->top);
	summarize_lowering(summary, lower_program(program, task->inventory->options));
}

static Counter *copy_counters(const Counter *counters)
{
	Counter *copy = nullptr;

	for_each(entry, counters)
		arrput(copy, ((Counter){ format("%s", entry->key), entry->value }));
	return copy;
}

static NamedType *copy_named_types(const NamedType *values)
{
	NamedType *copy = nullptr;

	for_each(value, values)
		arrput(copy, ((NamedType){ format("%s", value->name), json_copy(&value->type, get_default_arena()) }));
	return copy;
}

static ModelSummary copy_summary(const ModelSummary *summary, ptrdiff_t target_count)
{
	ModelSummary copy = *summary;

	copy.ops = copy_counters(summary->ops);
	copy.scopes = copy_counters(summary->scopes);
	copy.target_ops = NEW_ARRAY(Counter *, target_count);
	for (ptrdiff_t index = 0; index < target_count; index++)
		copy.target_ops[index] = copy_counters(summary->target_ops[index]);
	copy.inputs = copy_named_types(summary->inputs);
	copy.outputs = copy_named_types(summary->outputs);
	copy.blockers = nullptr;
	for_each(blocker, summary->blockers)
		arrput(copy.blockers, ((Blocker){ format("%s", blocker->op), format("%s", blocker->scope),
		                                  format("%s", blocker->reason), blocker->line, blocker->count }));
	return copy;
}

/* Nearly every program is named inference.json, so the name of its directory is used instead. */
static const char *derive_model_name(const char *path)
{
	char resolved[MAX_PATH_BYTES];

	if (is_same_string(path, "-"))
		return "standard input";
	char *copy = format("%s", os_resolve_path(path, resolved) ? resolved : path);
	const char *name = get_basename(copy);

	if (name > copy + 1 && (!*name || strcasecmp(name, "inference.json") == 0)) {
		copy[name - 1 - copy] = '\0';
		name = get_basename(copy);
	}
	return name;
}

ModelSummary summarize_model(ModelSpec spec, const Inventory *inventory, bool is_only_model)
{
	/* A path can contain any bytes, and yajl would write them unescaped. */
	if (!spec.name)
		spec.name = escape_string(derive_model_name(spec.path));

	SummaryTask task = { { .spec = spec }, inventory };

	if (is_only_model) {
		run_summary_task(&task);
		return task.summary;
	}

	Arena model_arena = { .is_persistent = true };
	const char *error = try_call_in_arena(&model_arena, run_summary_task, &task);
	ModelSummary summary = error ? (ModelSummary){ .spec = spec, .error = escape_string(error) }
	                             : copy_summary(&task.summary, arrlen(inventory->targets));

	arena_free(&model_arena);
	return summary;
}
