/* Reports the refusals of a program, and finds the lowest opset without any. */
#include <stdlib.h>

#include "lower/lower.h"

static int compare_lines(const void *left, const void *right)
{
	int64_t first = ((const Refusal *)left)->first->line, second = ((const Refusal *)right)->first->line;

	return (first > second) - (first < second);
}

void collect_refusals(Lowering *lowering)
{
	struct {
		char *key;
		Refusal value;
	} *groups = nullptr;

	struct {
		int64_t key;
		bool value;
	} *lines = nullptr;

	for_each(reason, lowering->reasons) {
		Refusal refusal = *reason;

		/* A loop's first iteration may have been peeled, which lowers its ops twice. */
		if (hmgeti(lines, refusal.first->line) >= 0)
			continue;
		hmput(lines, refusal.first->line, true);

		char *key = format("%s %s", refusal.first->name, refusal.reason);
		ptrdiff_t group = shgeti(groups, key);

		if (group < 0)
			shput(groups, key, refusal);
		else
			groups[group].value.count++;
	}
	for (ptrdiff_t i = 0; i < shlen(groups); i++)
		arrput(lowering->refusals, groups[i].value);
	if (lowering->refusals)
		qsort(lowering->refusals, arrlenu(lowering->refusals), sizeof(Refusal), compare_lines);
}

const char *format_refusal(const Refusal *refusal)
{
	const PirOp *op = refusal->first;
	const char *scope = *op->scope ? format(", %sin %s", refusal->count > 1 ? "first " : "", op->scope) : "";

	return format("line %" PRId64 ": can't convert %s (%d time%s%s): %s", op->line, op->name, refusal->count,
	              refusal->count > 1 ? "s" : "", scope, refusal->reason);
}

/* Every refusal that a higher opset might remove comes from require_opset(). */
static bool may_need_higher_opset(const Lowering *lowering)
{
	for_each(refusal, lowering->refusals)
		if (!find_op_def(refusal->first->name))
			return false;
	return lowering->builder->required_opset > lowering->options.opset;
}

/* The lowering without refusals at the lowest opset from that of `lowering` on, or nullptr. */
static Lowering *raise_opset_until_success(Lowering *lowering)
{
	while (lowering->refusals) {
		LowerOptions options = lowering->options;

		if (!may_need_higher_opset(lowering))
			return nullptr;
		options.opset++;
		lowering = lower_again(lowering, options);
	}
	return lowering;
}

int find_min_opset(const Lowering *lowering)
{
	const Lowering *successful =
	        raise_opset_until_success(lower_again(lowering, (LowerOptions){ .opset = MIN_OPSET }));

	return successful ? successful->options.opset : 0;
}

Model *convert_program(Program *program, LowerOptions options)
{
	Lowering *requested = lower_program(program, options), *successful = raise_opset_until_success(requested);

	if (successful && (successful == requested || options.raises_opset)) {
		if (successful != requested)
			print_notice("opset %d is too low for this model, so it gets opset %d", options.opset,
			             successful->options.opset);
		if (!successful->fetches)
			raise_error("%s: the program has no outputs (no fetch op); export it for inference",
			            program->name);
		sort_nodes_topologically(successful->model);
		return successful->model;
	}
	for_each(refusal, requested->refusals)
		print_notice("%s", format_refusal(refusal));
	if (successful)
		raise_error("the model can't be converted at opset %d: the lowest that works is opset %d (--opset %d)",
		            options.opset, successful->options.opset, successful->options.opset);
	raise_error(
	        "the model can't be converted: pir2onnx-ops(7) lists the supported ops, and pir-cut(1) can remove ops");
}
