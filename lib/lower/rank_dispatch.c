/* Ops on values whose rank is dynamic, but is one of a few known ranks. */
#include "lower/bindings.h"

#include "builder/control.h"

constexpr int MAX_RANK_COMBINATIONS = 128; /* the op is lowered for each combination of its operands' ranks */

static bool has_enumerable_rank(Builder *builder, const Value *value)
{
	return value && value->type.rank == UNKNOWN_RANK && get_possible_ranks(builder, value);
}

static bool has_arbitrary_rank(Builder *builder, const Value *value)
{
	return value && !get_possible_ranks(builder, value);
}

/* Pointers to the selected tensors in the bindings of `vars`, as an stb_ds array. */
static Value ***find_tensors(const Op *op, Var **vars, bool (*is_selected)(Builder *builder, const Value *value))
{
	Value ***slots = nullptr;

	for_each(var, vars) {
		Binding *binding = *var ? &op->lowering->bindings[(*var)->index] : nullptr;

		if (binding && is_selected(op->lowering->builder, binding->value))
			arrput(slots, &binding->value);
		for (int i = 0; binding && i < binding->list.count; i++)
			if (is_selected(op->lowering->builder, binding->list.at[i]))
				arrput(slots, &binding->list.at[i]);
	}
	return slots;
}

typedef struct {
	Op *op;
	void (*apply)(void *op);
	Value ***slots; /* the operands that are narrowed together (stb_ds) */
	unsigned ranks;
} RankDispatch;

static void apply_narrowed(void *context)
{
	const RankDispatch *dispatch = context;

	for_each(slot, dispatch->slots)
		**slot = emit_narrow_ranks(dispatch->op->lowering->builder, **slot, dispatch->ranks);
	apply_at_each_rank(dispatch->op, dispatch->apply);
}

/* Returns why the op can't be lowered for those ranks, or nullptr. */
static const Error *try_ranks(RankDispatch dispatch, unsigned ranks)
{
	Value **unranked = nullptr;

	for_each(slot, dispatch.slots)
		arrput(unranked, **slot);
	dispatch.ranks = ranks;

	const Error *error = try_call(ERROR_INPUT, apply_narrowed, &dispatch);

	for (int i = 0; i < arrlen(unranked); i++)
		*dispatch.slots[i] = unranked[i];
	return error;
}

static void apply_for_ranks(RankDispatch dispatch, unsigned ranks)
{
	reraise_error(try_ranks(dispatch, ranks));
}

static unsigned get_lowest_bit(unsigned bits)
{
	return bits & -bits;
}

static Binding *apply_in_branch(void *context, bool is_lowest)
{
	const RankDispatch *dispatch = context;
	Binding *results = nullptr;

	apply_for_ranks(*dispatch, is_lowest ? get_lowest_bit(dispatch->ranks)
	                                     : dispatch->ranks ^ get_lowest_bit(dispatch->ranks));
	for_each(result, dispatch->op->pir->results)
		arrput(results, dispatch->op->lowering->bindings[(*result)->index]);
	return results;
}

/* At any other rank, Paddle fails at run time, and so will the model. */
static unsigned find_valid_ranks(Builder *builder, RankDispatch dispatch)
{
	Graph *graph = builder->graph;
	const Error *error = nullptr;
	unsigned valid_ranks = 0;

	for (unsigned remaining = get_possible_ranks(builder, *dispatch.slots[0]); remaining;
	     remaining ^= get_lowest_bit(remaining)) {
		enter_body(builder);
		error = try_ranks(dispatch, get_lowest_bit(remaining));
		valid_ranks |= error ? 0 : get_lowest_bit(remaining);
		builder->graph = graph;
	}
	if (!valid_ranks)
		reraise_error(error);
	return valid_ranks;
}

static bool has_too_many_combinations(Builder *builder, Value ***slots)
{
	int64_t count = 1;

	for (int i = 0; i < arrlen(slots) && count <= MAX_RANK_COMBINATIONS; i++)
		count *= __builtin_popcountg(get_possible_ranks(builder, *slots[i]));
	return count > MAX_RANK_COMBINATIONS;
}

void apply_at_each_rank(Op *op, void (*apply)(void *op))
{
	Builder *builder = op->lowering->builder;
	Graph *graph = builder->graph;
	Value ***slots = op->pir->blocks ? nullptr : find_tensors(op, op->pir->operands, has_enumerable_rank);
	bool has_one_rank = op->def && op->def->has_operands_of_one_rank;

	if (!slots || (!has_one_rank && has_too_many_combinations(builder, slots))) {
		apply(op);
		return;
	}
	/* Many ops preserve the possible ranks, or have a result of static rank. */
	if (!try_call(ERROR_INPUT, apply, op) && !find_tensors(op, op->pir->results, has_arbitrary_rank))
		return;
	builder->graph = graph;

	if (!has_one_rank)
		arrsetlen(slots, 1);

	RankDispatch dispatch = { op, apply, slots, 0 };

	dispatch.ranks = find_valid_ranks(builder, dispatch);
	if (dispatch.ranks == get_lowest_bit(dispatch.ranks)) {
		apply_for_ranks(dispatch, dispatch.ranks);
		return;
	}

	Binding *results =
	        build_binding_if(builder, emit_has_rank(builder, *dispatch.slots[0], __builtin_ctzg(dispatch.ranks)),
	                         apply_in_branch, &dispatch);

	for (int i = 0; i < arrlen(results); i++)
		bind_result(op, i, results[i]);
}

Value *declare_output_rank(Builder *builder, Value *output, const VarType *recorded)
{
	if (output->type.rank != UNKNOWN_RANK)
		return output;

	unsigned ranks = get_possible_ranks(builder, output);
	int rank = recorded->dims.count;

	/* Paddle records the expected rank of a squeeze, but only the initial rank of a loop-carried value. */
	if (ranks && (!hmlen(builder->squeezes) || rank > MAX_RANK || !(ranks >> rank & 1)))
		rank = 31 - __builtin_clzg(ranks);

	Value *declared = emit_private_copy(builder, output);

	declared->type.rank = 0;
	declared->is_declared = true;
	while (declared->type.rank < rank)
		append_dim(&declared->type, dim_new_unknown(builder->model->symbols, 0));
	return declared;
}
