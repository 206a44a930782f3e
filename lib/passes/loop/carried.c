/* Eliminates constant and dead loop-carried values. */
#include "passes/loop/control.h"

/* Whether the loop exits as soon as `flag` changes, so that the body sees only its initial value. */
static bool is_constant_in_body(CarriedValue flag, Value **conditions)
{
	int64_t initial;

	if (get_dtype(*flag.initial) != DTYPE_BOOL || !try_get_int(*flag.initial, &initial) ||
	    !is_same_tensor_type(&(*flag.initial)->type, &(*flag.argument)->type))
		return false;
	for_each(condition, conditions) {
		const Node *negation = has_opcode((*condition)->producer, ONNX_NOT) ? (*condition)->producer : nullptr;

		if (initial ? *condition == *flag.next : negation && negation->inputs.at[0] == *flag.next)
			return true;
	}
	return false;
}

void propagate_constant_carried(LoopView *loop)
{
	Value **conditions = list_loop_conditions(loop);

	for (int i = 0; i < count_carried(loop); i++) {
		CarriedValue value = get_carried(loop, i);
		Value *initial = *value.initial, *next = skip_identities(*value.next);
		bool is_unchanged = next == *value.argument || next == initial;

		if (initial->type.is_sequence)
			continue;
		if (get_use_count(loop->rewriter, *value.argument) &&
		    (is_unchanged || is_constant_in_body(value, conditions))) {
			(*value.argument)->type = initial->type;
			redefine_value(loop->rewriter, value.argument, initial);
			hmput(loop->input_indices, *value.argument, 2 + i);
			loop->has_changed = true;
		}
		if (get_use_count(loop->rewriter, *value.result) &&
		    (is_unchanged || (loop->has_first_iteration && !is_loop_variant(loop, next))))
			redefine_loop_result(loop, value.result, is_unchanged ? initial : next);
	}
}

typedef struct {
	LoopView *loop;
	bool *is_live; /* for each result of the loop */
	struct {
		const Node *key;
		bool value;
	} *visited;
	const Node **node_worklist;
	int *result_worklist;
} Liveness;

static void mark_result_live(Liveness *liveness, int index)
{
	if (!liveness->is_live[index])
		arrput(liveness->result_worklist, index);
	liveness->is_live[index] = true;
}

static bool mark_value_live(void *context, Value *value)
{
	Liveness *liveness = context;
	const Node *node = value->producer;
	int index = find_carried_index(liveness->loop, value);

	if (index >= 0)
		mark_result_live(liveness, index);
	if (node && node->graph == liveness->loop->body && hmgeti(liveness->visited, node) < 0) {
		hmput(liveness->visited, node, true);
		arrput(liveness->node_worklist, node);
	}
	return true;
}

static bool *find_live_results(LoopView *loop)
{
	Values results = loop->node->outputs;
	Liveness liveness = { loop, .is_live = NEW_ARRAY(bool, results.count) };

	mark_value_live(&liveness, loop->body->outputs[0]);
	for (int i = 0; i < results.count; i++)
		if (get_use_count(loop->rewriter, results.at[i]))
			mark_result_live(&liveness, i);
	while (arrlen(liveness.node_worklist) || arrlen(liveness.result_worklist)) {
		if (arrlen(liveness.node_worklist))
			visit_used_values(arrpop(liveness.node_worklist), mark_value_live, &liveness);
		else
			mark_value_live(&liveness, loop->body->outputs[1 + arrpop(liveness.result_worklist)]);
	}
	return liveness.is_live;
}

void eliminate_dead_carried(LoopView *loop)
{
	const bool *is_live = find_live_results(loop);
	Node *node = loop->node;
	Graph *body = loop->body;
	int carried_count = count_carried(loop), live_count = 0, live_carried_count = 0;

	/* Before opset 11, a Loop must have at least one carried value. */
	if (!memchr(is_live, true,
	            (size_t)(has_opset(loop->rewriter->builder, 11) ? node->outputs.count : carried_count)))
		return;
	for (int i = 0; i < node->outputs.count; i++) {
		if (!is_live[i])
			continue;
		if (i < carried_count) {
			node->inputs.at[2 + live_count] = node->inputs.at[2 + i];
			body->inputs[2 + live_count] = body->inputs[2 + i];
			live_carried_count++;
		}
		body->outputs[1 + live_count] = body->outputs[1 + i];
		node->outputs.at[live_count++] = node->outputs.at[i];
	}
	loop->has_changed |= live_count < node->outputs.count;
	node->inputs.count = 2 + live_carried_count;
	node->outputs.count = live_count;
	arrsetlen(body->inputs, (size_t)(2 + live_carried_count));
	arrsetlen(body->outputs, (size_t)(1 + live_count));
}
