/*
 * Passes over Loop and If that change their input and output lists. They run between two passes of the rewriter, when
 * every value is typed. A value is replaced by making it the result of an Identity, which the next pass removes.
 */
#pragma once

#include "passes/peephole/rewrites.h"

/* Returns whether anything changed, in which case rewrite_model() must follow. */
bool simplify_control_flow(Rewriter *rewriter);

typedef struct {
	Rewriter *rewriter; /* its builder emits into the enclosing graph, before the loop */
	Node *node;
	Graph *body;
	struct {
		const Value *key;
		int value;
	} *input_indices; /* the index of each body input */
	Node **epilogue;  /* nodes to insert after the loop */
	bool has_first_iteration;
	bool has_changed;
} LoopView;

/* The slots of a loop-carried value: the node input, body input, body output and node output. */
typedef struct {
	Value **initial, **argument, **next, **result;
} CarriedValue;

/* control.c */

int count_carried(const LoopView *loop);
CarriedValue get_carried(const LoopView *loop, int index);
/* Negative unless `value` is the body input of a carried value. */
int find_carried_index(LoopView *loop, const Value *value);
/* Whether `value`, which the body uses, is defined in the body. */
bool is_loop_variant(LoopView *loop, const Value *value);
/* Redefines `*slot` as Identity(value), emitted in the current graph, and stores a new unused value in `slot`. */
void redefine_value(Rewriter *rewriter, Value **slot, Value *value);
/* The same for a loop result. The Identity is in the epilogue, so `value` may be defined there. */
void redefine_loop_result(LoopView *loop, Value **result, Value *value);
/* Conditions that are all true whenever the loop continues. The stb_ds array may be incomplete. */
Value **list_loop_conditions(const LoopView *loop);
Value *skip_identities(Value *value);
/* Calls `visit` for each value that `node` or its bodies use. Stops and returns false if `visit` returns false. */
bool visit_used_values(const Node *node, bool (*visit)(void *context, Value *value), void *context);

/* licm.c, carried.c, induction.c, shapes.c */

void hoist_invariants(LoopView *loop);
void propagate_constant_carried(LoopView *loop);
void eliminate_dead_carried(LoopView *loop);
/* Gives each induction variable a symbolic range, and converts each buffer that it indexes to a scan output. */
void simplify_induction_variables(LoopView *loop);
/* Gives a carried value each symbolic dim of its initial value that no iteration changes. */
void infer_invariant_dims(LoopView *loop);
/* Returns whether `condition` is constant in the first iteration, and stores it in `bool_value`. */
bool try_evaluate_in_first_iteration(LoopView *loop, Value *condition, int64_t *bool_value);

/* branch.c */

/*
 * Replaces outputs of the If with selects where possible, and removes unused outputs. Returns whether it removed any.
 */
bool simplify_if_outputs(Rewriter *rewriter, Node *node);
