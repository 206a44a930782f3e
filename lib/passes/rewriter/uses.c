#include "passes/rewriter/uses.h"

static bool is_live(UseCounts *counts, const Node *node)
{
	for (int i = 0; i < node->outputs.count; i++)
		if (SIDE_ENTRY(counts, node->outputs.at[i]) > 0)
			return true;
	return false;
}

/* Returns the producer of `value` if it becomes live or dead, and otherwise nullptr. */
static Node *add_uses(UseCounts *counts, Value *value, int delta)
{
	bool was_used = SIDE_ENTRY(counts, value) > 0;
	int uses = (int)max_int(SIDE_ENTRY(counts, value) + delta, 0);

	SIDE_ENTRY(counts, value) = 0;
	bool changes_liveness = was_used != (uses > 0) && value->producer && !is_live(counts, value->producer);

	SIDE_ENTRY(counts, value) = uses;
	return changes_liveness ? value->producer : nullptr;
}

/* Adds `delta` to the use counts of the inputs of `node`, transitively. A chain can be too long for recursion. */
static void propagate_uses(UseCounts *counts, Node *node, int delta)
{
	Node **worklist = nullptr;

	while (node) {
		Node *next = nullptr;

		for (int i = 0; i < node->inputs.count; i++) {
			Node *producer = node->inputs.at[i] ? add_uses(counts, node->inputs.at[i], delta) : nullptr;

			if (producer && next)
				arrput(worklist, next);
			next = producer ? producer : next;
		}
		node = next || !arrlen(worklist) ? next : arrpop(worklist);
	}
}

void move_uses(UseCounts *counts, Value *old, Value *new)
{
	int uses = SIDE_ENTRY(counts, old);

	propagate_uses(counts, add_uses(counts, new, uses), 1);
	propagate_uses(counts, add_uses(counts, old, -uses), -1);
}
