/* Speculative inference: infers copies of a body's nodes under an assumption about the body's inputs. */
#include "passes/loop/control.h"

constexpr int MAX_CONDITION_NODES = 16;
constexpr int MAX_ROUNDS = 3; /* each round discards the assumed dims that changed in the previous one */

typedef struct {
	LoopView *loop;
	struct {
		const Value *key;
		Value *value;
	} *copies;
	Value *condition;
	int node_budget;
} Speculation;

/* `value` itself if it has no copy. */
static Value *get_copy(Speculation *speculation, Value *value)
{
	Value *copy = hmget(speculation->copies, value);

	return copy ? copy : value;
}

/* A node with bodies is not copied: the current types of its results hold in every iteration. */
static Node *infer_node_copy(Speculation *speculation, const Node *node)
{
	if (has_opcode(node, ONNX_IF) || has_opcode(node, ONNX_LOOP) || !node->opcode)
		return nullptr;
	Node *copy = node_new(node->opcode, node->inputs, NO_ATTRS, node->outputs.count);

	copy->attrs = node->attrs;
	copy->graph = speculation->loop->body;
	for (int i = 0; i < copy->inputs.count; i++)
		copy->inputs.at[i] = get_copy(speculation, copy->inputs.at[i]);
	infer_node(speculation->loop->rewriter->model, copy);
	for (int i = 0; i < copy->outputs.count; i++)
		hmput(speculation->copies, node->outputs.at[i], copy->outputs.at[i]);
	return copy;
}

static void copy_for_first_iteration(Speculation *speculation, Value *value)
{
	LoopView *loop = speculation->loop;

	if (!value || hmget(speculation->copies, value) || !is_loop_variant(loop, value) ||
	    --speculation->node_budget < 0)
		return;
	const Node *node = value->producer;

	if (value == loop->body->inputs[0])
		hmput(speculation->copies, value, emit_int_scalar(loop->rewriter->builder, DTYPE_INT64, 0));
	if (find_carried_index(loop, value) >= 0)
		hmput(speculation->copies, value, *get_carried(loop, find_carried_index(loop, value)).initial);
	if (!node)
		return;
	for (int i = 0; i < node->inputs.count; i++)
		copy_for_first_iteration(speculation, node->inputs.at[i]);

	Node *copy = infer_node_copy(speculation, node);

	if (copy && count_elements(&copy->outputs.at[0]->type) <= MAX_SYMBOLIC_ELEMENTS && !is_random(copy))
		evaluate_node(loop->rewriter->model, copy, get_default_arena());
}

static void evaluate_first_iteration(void *context)
{
	Speculation *speculation = context;

	copy_for_first_iteration(speculation, speculation->condition);
}

bool try_evaluate_in_first_iteration(LoopView *loop, Value *condition, int64_t *bool_value)
{
	Speculation speculation = { loop, .condition = condition, .node_budget = MAX_CONDITION_NODES };

	return !try_call(ERROR_INPUT, evaluate_first_iteration, &speculation) &&
	       try_get_int(get_copy(&speculation, condition), bool_value);
}

static void infer_iteration(void *context)
{
	Speculation *speculation = context;

	for_each(node, speculation->loop->body->nodes)
		infer_node_copy(speculation, *node);
}

static void assume_initial_dims(Type *type, const Type *initial)
{
	for (int axis = 0; !type->is_sequence && type->rank == initial->rank && axis < type->rank; axis++)
		if (type->dims[axis] < 0 && initial->dims[axis] < 0)
			type->dims[axis] = initial->dims[axis];
}

/* Resets to `known` each assumed dim that differs in `next`. Returns whether all assumed dims hold. */
static bool confirm_assumed_dims(Type *assumed, const Type *known, const Type *next)
{
	unsigned changed_axes = find_changed_axes(assumed, next);
	bool is_confirmed = true;

	for (int axis = 0; axis < assumed->rank; axis++) {
		if (assumed->dims[axis] != known->dims[axis] && changed_axes >> axis & 1) {
			assumed->dims[axis] = known->dims[axis];
			is_confirmed = false;
		}
	}
	return is_confirmed;
}

static bool is_invariant_over_iteration(LoopView *loop, Type *assumed)
{
	Speculation speculation = { .loop = loop };

	for (int i = 0; i < count_carried(loop); i++)
		if (!is_same_type(&assumed[i], &(*get_carried(loop, i).argument)->type))
			hmput(speculation.copies, *get_carried(loop, i).argument, value_new(assumed[i]));
	if (!speculation.copies)
		return true;
	bool is_confirmed = !try_call(ERROR_INPUT, infer_iteration, &speculation), is_complete = is_confirmed;

	for (int i = 0; is_complete && i < count_carried(loop); i++) {
		CarriedValue value = get_carried(loop, i);

		is_confirmed &= confirm_assumed_dims(&assumed[i], &(*value.argument)->type,
		                                     &get_copy(&speculation, *value.next)->type);
	}
	return is_confirmed;
}

/* The node stream does not name the dynamic dims of a body's inputs, so they are proved again by induction. */
void infer_invariant_dims(LoopView *loop)
{
	Type *assumed = NEW_ARRAY(Type, count_carried(loop));
	bool is_proved = false;

	for (int i = 0; i < count_carried(loop); i++) {
		assumed[i] = (*get_carried(loop, i).argument)->type;
		assume_initial_dims(&assumed[i], &(*get_carried(loop, i).initial)->type);
	}
	for (int round = 0; round < MAX_ROUNDS && !is_proved; round++)
		is_proved = is_invariant_over_iteration(loop, assumed);
	for (int i = 0; is_proved && i < count_carried(loop); i++) {
		Type *type = &(*get_carried(loop, i).argument)->type;

		loop->has_changed |= !is_same_type(type, &assumed[i]);
		*type = assumed[i];
	}
}
