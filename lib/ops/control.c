/* Branches and loops in SSA form, and the auxiliary ops of control flow. */
#include "builder/control.h"
#include "lower/array.h"
#include "lower/bindings.h"

/* The state that is kept between attempts to lower one loop. */
struct LoopState {
	LoopTypeCache memory;
	Type *item_types; /* for each carried value that is an array */
};

typedef struct {
	Op *op;
	struct LoopState *notes;
	Binding *layout;
	ptrdiff_t saved_reason_count;
	bool has_widened_items;
} WhileLowering;

static void bind_results(Op *op, const Binding *results)
{
	for (int i = 0; i < arrlen(results); i++)
		bind_result(op, i, results[i]);
}

static Binding *lower_branch(void *context, bool is_then)
{
	const Op *op = context;

	return lower_block(op->lowering, op->pir->blocks[!is_then]);
}

static Value *lower_if(Builder *builder, Op *op)
{
	bind_results(op, build_binding_if(builder, get_operand(op, "cond"), lower_branch, op));
	return nullptr;
}

static Value *lower_pylayer(Builder *, Op *op)
{
	bind_results(op, lower_branch(op, true));
	return nullptr;
}

/*
 * Joins `item_type` into the item type of the array in `slot`. A symbolic dim from the body is valid for one iteration
 * only, so it becomes unknown.
 */
static void widen_item_type(Builder *builder, WhileLowering *loop, int slot, Type item_type)
{
	Type *stored = &loop->notes->item_types[slot], joined = join_item_types(stored, &item_type);
	Binding *array = &loop->layout[slot];

	for (int axis = 0; axis < joined.rank; axis++)
		if (is_symbol(joined.dims[axis]) && array->array->item.rank == UNKNOWN_RANK)
			joined.dims[axis] = -1;
	loop->has_widened_items |= !is_same_type(stored, &joined);
	*stored = joined;
	array->array = make_packed_array(pack_array(builder, array->array)->parts, joined);
}

static void lower_iteration(Builder *builder, Iteration *iteration, void *context)
{
	WhileLowering *loop = context;
	Lowering *lowering = loop->op->lowering;
	const Block *body = loop->op->pir->blocks[0];
	Binding *arguments = unflatten_bindings(loop->layout, iteration->carried);

	if (iteration->is_retry)
		arrsetlen(lowering->reasons, (size_t)loop->saved_reason_count);
	loop->saved_reason_count = arrlen(lowering->reasons);
	for (int i = 0; i < arrlen(arguments); i++)
		if (body->arguments[i])
			lowering->bindings[body->arguments[i]->index] = arguments[i];

	Binding *next = lower_block(lowering, body);

	for_each(binding, next)
		if (!binding->value && (binding == next || !has_content(*binding)))
			refuse_op("the loop body yields an undefined value");
	iteration->condition = next[0].value;
	arrdel(next, 0);
	iteration->carried = flatten_bindings(builder, next);
	for (int i = 0; i < arrlen(next); i++) {
		join_binding(builder, &arguments[i], next[i]);
		if (next[i].array)
			widen_item_type(builder, loop, i, next[i].array->item);
	}
}

/* Paddle initializes a variable that the body assigns first with a scalar 0, but records its type in the body. */
static bool is_placeholder(const Op *op, int slot, const Value *initial)
{
	const VarType *recorded = &op->pir->operands[1 + slot]->recorded_type;

	return !op->pir->blocks[0]->arguments[slot] && initial && initial->constant && initial->type.rank == 0 &&
	       (recorded->dims.count > 0 || (recorded->dtype && recorded->dtype != get_dtype(initial)));
}

static struct LoopState *get_loop_notes(const Op *op)
{
	struct LoopState *notes = hmget(op->lowering->loops, op->pir);

	if (!notes) {
		notes = NEW(struct LoopState);
		for_each(result, op->pir->results)
			arrput(notes->item_types, ((Type){ .rank = UNKNOWN_RANK }));
		hmput(op->lowering->loops, op->pir, notes);
	}
	return notes;
}

/* Builds the loop again until the item types of its arrays reach a fixpoint. */
static Value *lower_while(Builder *builder, Op *op)
{
	WhileLowering loop = { .op = op, .notes = get_loop_notes(op) };
	Value *condition = get_operand_at(op, 0).value;
	ptrdiff_t reason_count = arrlen(op->lowering->reasons);

	if (!condition)
		refuse_op("the loop condition is not a tensor");
	condition = emit_bool_scalar(builder, condition);

	bool may_iterate = !condition->constant || tensor_get_int(condition->constant, 0);

	for (int slot = 0; slot < arrlen(op->pir->results); slot++) {
		Binding initial = get_operand_at(op, 1 + slot);

		arrput(loop.layout, may_iterate && is_placeholder(op, slot, initial.value) ? (Binding){} : initial);
	}
	if (!may_iterate) {
		bind_results(op, loop.layout);
		return nullptr;
	}

	Values initial = flatten_bindings(builder, loop.layout), results;

	for (int slot = 0; slot < arrlen(loop.layout); slot++)
		if (loop.layout[slot].array)
			widen_item_type(builder, &loop, slot, loop.layout[slot].array->item);
	do {
		arrsetlen(op->lowering->reasons, (size_t)reason_count);
		loop.has_widened_items = false;
		results = emit_while(
		        builder, (Loop){ nullptr, condition, initial, lower_iteration, &loop, &loop.notes->memory });
	} while (loop.has_widened_items);
	bind_results(op, unflatten_bindings(loop.layout, results));
	return nullptr;
}

static Binding *get_selected_input(void *context, bool is_second)
{
	Binding *selected = nullptr;

	arrput(selected, get_operand_at(context, 1 + is_second));
	return selected;
}

static Value *lower_select_input(Builder *builder, Op *op)
{
	bind_results(op, build_binding_if(builder, get_operand(op, "mask"), get_selected_input, op));
	return nullptr;
}

/* Binds every result to `x`: a valid program reads only the selected one. */
static Value *lower_select_output(Builder *, Op *op)
{
	for (int i = 0; i < arrlen(op->pir->results); i++)
		bind_result(op, i, get_operand_at(op, 1));
	return nullptr;
}

/*
 * ONNX has no assert, so a false condition becomes a Gather with an index out of range. `checks` is a 1 that passes
 * through every assert, and one model output depends on it.
 */
static Value *lower_assert(Builder *builder, Op *op)
{
	Value *checks = get_operand(op, "checks"), *condition = emit_bool_scalar(builder, get_operand(op, "cond"));
	int64_t static_condition = 0;

	if (try_get_int(condition, &static_condition) && static_condition)
		return checks;
	if (condition->constant && !builder->graph->parent)
		refuse_op("its condition is false for every input");
	return emit_gather(builder, emit_reshape_to_vector(builder, checks),
	                   emit_cast(builder, emit_not(builder, condition), DTYPE_INT64), 0);
}

const PaddleOpDef control_ops[] = {
	{ "assert", "cond data? checks", .lower = lower_assert, .ignored_args = "summarize",
	  .note = "If the condition is false, the runtime fails with an index out of range." },
	{ "assign_out_", "x output?", .lower = lower_copy, .in_place = "output" },
	{ "if", "cond", .lower = lower_if, .ignored_args = "fake_false_branch",
	  .note = "Each result must have the same dtype in both branches." },
	{ "print", "x", .lower = lower_copy, .note = "The converted model prints nothing.",
	  .ignored_args = "first_n message summarize print_tensor_name print_tensor_type print_tensor_shape "
	                  "print_tensor_layout print_tensor_lod print_phase is_forward" },
	{ "pylayer", "...", .lower = lower_pylayer, .ignored_args = "backward_function_id" },
	{ "select_input", "mask first second", .lower = lower_select_input, .ignored_args = "first second" },
	{ "select_output", "mask x", .lower = lower_select_output, .ignored_args = "mask" },
	{ "while", "...", .lower = lower_while,
	  .note = "If the body changes the dtype of a value, the initial value must be a constant. The result has the "
	          "new dtype, even after zero iterations." },
	{},
};
