/*
 * Loop shape inference by widening. The body is first built for the types of the initial values. Each dim that an
 * iteration changes then becomes a new symbol, and the body is rebuilt. At the fixpoint, the remaining dims are
 * loop-invariant by induction.
 */
#include "builder/control.h"

constexpr int ALL_AXES_MASK = (1 << MAX_RANK) - 1;
constexpr int MAX_PRECISE_WIDENINGS = 6; /* then all dims are widened: a chain of n values takes n rounds */
constexpr int MAX_WIDENINGS = 16;
constexpr int MAX_PEELED_ITERATIONS = 2;
constexpr int MAX_PEEL_DEPTH = 3; /* each level doubles the number of nested bodies */

/* How the type of a carried value differs from that of its initial value. */
typedef struct WidenedType {
	unsigned varying_axes;
	bool is_unranked;
	unsigned ranks; /* if `is_unranked`: see get_possible_ranks() */
	DType dtype;    /* NO_DTYPE if it is that of the initial value */
} WidenedType;

/* One attempt to build the body. */
typedef struct {
	Builder *builder;
	const Loop *loop;
	Graph *graph;
	Values arguments;
	Iteration iteration;
} LoopBodyAttempt;

static Value *make_body_argument(Builder *builder, const Value *initial, WidenedType *widened)
{
	Value *argument = value_new(initial->type);
	Type *type = &argument->type;

	if (widened->dtype)
		type->dtype = widened->dtype;
	if (widened->is_unranked || type->rank == UNKNOWN_RANK) {
		unsigned ranks = get_possible_ranks(builder, initial);

		*type = (Type){ .dtype = type->dtype, .rank = UNKNOWN_RANK };
		set_possible_ranks(builder, argument, widened->is_unranked ? join_ranks(ranks, widened->ranks) : ranks);
	}
	for (int axis = 0; axis < type->rank; axis++) {
		/* An axis that is initially empty is expected to grow. */
		widened->varying_axes |= (unsigned)(type->dims[axis] == 0) << axis;
		if (widened->varying_axes >> axis & 1)
			type->dims[axis] = dim_new_unknown(builder->model->symbols, 0);
	}
	return argument;
}

static void emit_body_attempt(void *context)
{
	LoopBodyAttempt *attempt = context;
	const Loop *loop = attempt->loop;

	attempt->graph = enter_body(attempt->builder);
	attempt->arguments = values_new(loop->initial.count);
	for (int i = 0; i < loop->initial.count; i++)
		if (loop->initial.at[i])
			attempt->arguments.at[i] = make_body_argument(attempt->builder, loop->initial.at[i],
			                                              &loop->cache->widened_types[i]);
	attempt->iteration = (Iteration){ .index = value_new((Type){ .dtype = DTYPE_INT64 }),
		                          .carried = copy_values(attempt->arguments),
		                          .is_retry = attempt->iteration.is_retry };
	arrput(attempt->graph->inputs, attempt->iteration.index);
	arrput(attempt->graph->inputs, value_new((Type){ .dtype = DTYPE_BOOL }));
	loop->body(attempt->builder, &attempt->iteration, loop->context);
	if (attempt->iteration.carried.count != loop->initial.count)
		raise_error("the loop carries %d tensors, but its body returns %d", loop->initial.count,
		            attempt->iteration.carried.count);
	arrput(attempt->graph->outputs, attempt->iteration.condition
	                                        ? emit_bool_scalar(attempt->builder, attempt->iteration.condition)
	                                        : emit_scalar(attempt->builder, DTYPE_BOOL, 1));
}

/* Whether an iteration changes the dtype or the rank of a carried value. */
static bool has_dtype_or_rank_change(const LoopBodyAttempt *attempt)
{
	for (int i = 0; i < attempt->arguments.count; i++) {
		const Value *argument = attempt->arguments.at[i], *next = attempt->iteration.carried.at[i];

		if (argument && (get_dtype(argument) != get_dtype(next) || argument->type.rank != next->type.rank))
			return true;
	}
	return false;
}

/* Joins the type of `next` into `widened`. Returns whether that changed it. */
static bool widen_type(Builder *builder, WidenedType *widened, const Value *argument, const Value *next)
{
	unsigned ranks = join_ranks(get_possible_ranks(builder, argument), get_possible_ranks(builder, next));
	bool is_wider = false;

	if (get_dtype(argument) != get_dtype(next)) {
		widened->dtype = get_dtype(next);
		is_wider = true;
	}
	if (ranks != get_possible_ranks(builder, argument)) {
		widened->is_unranked = true;
		widened->ranks = ranks;
		return true;
	}

	unsigned new_axes = find_changed_axes(&argument->type, &next->type) & ~widened->varying_axes;

	widened->varying_axes |= new_axes;
	return is_wider || new_axes;
}

static bool widen_all_dims(const Loop *loop)
{
	bool is_wider = false;

	for (int i = 0; i < loop->initial.count; i++) {
		is_wider |= loop->cache->widened_types[i].varying_axes != ALL_AXES_MASK;
		loop->cache->widened_types[i].varying_axes = ALL_AXES_MASK;
	}
	return is_wider;
}

static bool widen_carried_types(const LoopBodyAttempt *attempt)
{
	LoopTypeCache *cache = attempt->loop->cache;
	bool is_wider = false;

	for (int i = 0; i < attempt->arguments.count; i++)
		if (attempt->arguments.at[i])
			is_wider |= widen_type(attempt->builder, &cache->widened_types[i], attempt->arguments.at[i],
			                       attempt->iteration.carried.at[i]);
	cache->widening_count += is_wider;
	if (cache->widening_count > MAX_WIDENINGS)
		raise_error("the types of the loop-carried values do not converge after %d iterations", MAX_WIDENINGS);
	if (is_wider && cache->widening_count >= MAX_PRECISE_WIDENINGS)
		widen_all_dims(attempt->loop);
	return is_wider;
}

/* Rebuilds the body until the types are stable. Returns false if `may_peel` and a dtype or a rank changes. */
static bool iterate_to_fixpoint(LoopBodyAttempt *attempt, bool may_peel)
{
	const Loop *loop = attempt->loop;
	Graph *outer = attempt->builder->graph;

	if (arrlen(loop->cache->widened_types) != loop->initial.count) {
		arrsetlen(loop->cache->widened_types, (size_t)loop->initial.count);
		for_each(widened, loop->cache->widened_types)
			*widened = (WidenedType){};
	}
	for (;; attempt->iteration.is_retry = true) {
		const Error *error = try_call(ERROR_INPUT, emit_body_attempt, attempt);

		attempt->builder->graph = outer;
		/* Dims that hold only in the first iteration can conflict with a branch that only later ones take. */
		if (error && !widen_all_dims(loop))
			reraise_error(error);
		if (!error && may_peel && has_dtype_or_rank_change(attempt))
			return false;
		if (!error && !widen_carried_types(attempt))
			return true;
	}
}

bool has_first_iteration(const Value *trip_count, const Value *condition)
{
	int64_t iteration_count = 1, is_true = 1;

	return (!trip_count || try_get_int(trip_count, &iteration_count)) &&
	       (!condition || try_get_int(condition, &is_true)) && iteration_count > 0 && is_true;
}

/* Adds the dims and ranks that follow by induction to the type of the carried `result`. */
static Value *refine_carried_result(Builder *builder, const LoopBodyAttempt *attempt, int index, Value *result)
{
	Value *initial = attempt->loop->initial.at[index], *argument = attempt->arguments.at[index];
	const Value *next = attempt->iteration.carried.at[index];
	bool always_runs = has_first_iteration(attempt->loop->trip_count, attempt->loop->condition);

	if (next == argument && get_dtype(initial) == get_dtype(next))
		return initial;
	if (result->type.rank == UNKNOWN_RANK) {
		set_possible_ranks(builder, result, argument ? get_possible_ranks(builder, argument) : 0);

		unsigned next_ranks = get_possible_ranks(builder, next);

		if (always_runs && next_ranks && next_ranks != get_possible_ranks(builder, result))
			return emit_narrow_ranks(builder, result, next_ranks);
		return result;
	}

	Type type = next->type;

	for (int axis = 0; axis < type.rank; axis++) {
		Dim *dim = &type.dims[axis];

		if (argument && (*dim == argument->type.dims[axis] || *dim == initial->type.dims[axis]))
			*dim = initial->type.dims[axis];
		else if (*dim < 0 || !always_runs)
			*dim = -1;
	}
	return assume_dims(builder, result, get_dims(&type));
}

static bool is_defined_outside(const LoopBodyAttempt *attempt, const Value *value)
{
	for_each(input, attempt->graph->inputs)
		if (*input == value)
			return false;
	return !is_produced_in(value, attempt->graph);
}

static Value *try_emit_dim_from(const LoopBodyAttempt *attempt, Values values, Dim dim)
{
	for (int i = 0; i < values.count; i++) {
		int axis = values.at[i] ? ints_find(get_dims(&values.at[i]->type), dim) : -1;

		if (axis >= 0 && is_defined_outside(attempt, values.at[i]))
			return emit_dim(attempt->builder, values.at[i], axis);
	}
	return nullptr;
}

/* A `dim` of the body, as a vector outside the loop. nullptr unless it is static or a dim of an outer value. */
static Value *try_emit_outer_dim(const LoopBodyAttempt *attempt, Dim dim)
{
	Value *value = dim >= 0 ? emit_ints(attempt->builder, INTS(dim))
	                        : try_emit_dim_from(attempt, attempt->loop->initial, dim);

	for_each(node, attempt->graph->nodes)
		if (!value)
			value = try_emit_dim_from(attempt, (*node)->inputs, dim);
	return value ? value : try_emit_dim_from(attempt, attempt->iteration.scan_outputs, dim);
}

/* Restores the dynamic dims of a scan output, which a runtime sets to 0 after zero iterations. */
static Value *refine_scan_result(const LoopBodyAttempt *attempt, const Value *scan_output, Value *result)
{
	Builder *builder = attempt->builder;
	int rank = scan_output->type.rank;

	if (rank == UNKNOWN_RANK || is_static(&scan_output->type) ||
	    has_first_iteration(attempt->loop->trip_count, attempt->loop->condition))
		return result;

	Values dims = values_new(1 + rank);

	for (int axis = 0; axis <= rank; axis++) {
		Value *outer_dim = axis ? try_emit_outer_dim(attempt, scan_output->type.dims[axis - 1]) : nullptr;

		dims.at[axis] = outer_dim ? outer_dim : emit_dim(builder, result, axis);
	}
	return emit_onnx_reshape(builder, result, emit_concat(builder, dims, 0));
}

static Values emit_loop_node(const LoopBodyAttempt *attempt)
{
	Builder *builder = attempt->builder;
	const Loop *loop = attempt->loop;
	Values carried = attempt->iteration.carried, scan_outputs = attempt->iteration.scan_outputs;
	Values inputs = values_new(2 + carried.count);

	inputs.at[0] = loop->trip_count
	                       ? emit_cast(builder, emit_reshape_to_scalar(builder, loop->trip_count), DTYPE_INT64)
	                       : nullptr;
	inputs.at[1] =
	        loop->condition ? emit_bool_scalar(builder, loop->condition) : emit_scalar(builder, DTYPE_BOOL, 1);
	for (int i = 0; i < carried.count; i++) {
		Value *initial = loop->initial.at[i], *next = carried.at[i];

		if (initial && get_dtype(initial) != get_dtype(next))
			initial = emit_lossless_cast(builder, initial, get_dtype(next));
		inputs.at[2 + i] = initial ? initial : emit_zero_placeholder(builder, &next->type);
		arrput(attempt->graph->inputs,
		       initial ? attempt->arguments.at[i] : make_placeholder(builder, next->type));
		arrput(attempt->graph->outputs, next);
	}
	for (int i = 0; i < scan_outputs.count; i++)
		arrput(attempt->graph->outputs, scan_outputs.at[i]);
	if (carried.count + scan_outputs.count == 0)
		return NO_VALUES;

	Attrs body = ATTRS(GRAPH_ATTR("body", attempt->graph));
	Values results = add_control_node(builder, ONNX_LOOP, inputs, body, carried.count + scan_outputs.count);

	for (int i = 0; i < results.count; i++)
		results.at[i] = i < carried.count ? refine_carried_result(builder, attempt, i, results.at[i])
		                                  : refine_scan_result(attempt, scan_outputs.at[i - carried.count],
		                                                       results.at[i]);
	return results;
}

Values emit_loop(Builder *builder, Value *trip_count, Value *condition, Values initial, LoopBodyFn body, void *context)
{
	Loop loop = { trip_count, condition, initial, body, context, NEW(LoopTypeCache) };
	LoopBodyAttempt attempt = { .builder = builder, .loop = &loop };
	bool needs_dummy_value = !initial.count && !has_opset(builder, 11); /* an older Loop must carry a value */

	if (needs_dummy_value)
		loop.initial = copy_values(VALUES(emit_int_scalar(builder, DTYPE_INT64, 0)));
	iterate_to_fixpoint(&attempt, false);

	Values results = emit_loop_node(&attempt);

	return needs_dummy_value ? (Values){ results.at + 1, results.count - 1 } : results;
}

typedef struct {
	Loop loop;
	int peeled_count;
	bool is_retry;
} PeelState;

static Values emit_remaining_iterations(Builder *builder, PeelState state);

static Values emit_peeled_iteration(Builder *builder, void *context)
{
	const PeelState *state = context;
	Loop remaining = state->loop;
	Iteration iteration = { .index = emit_int_scalar(builder, DTYPE_INT64, state->peeled_count),
		                .carried = copy_values(remaining.initial),
		                .is_retry = state->is_retry };

	builder->peel_depth++;
	remaining.body(builder, &iteration, remaining.context);
	remaining.initial = iteration.carried;
	remaining.condition = iteration.condition;

	Values results = emit_remaining_iterations(builder, (PeelState){ remaining, state->peeled_count + 1, false });

	builder->peel_depth--;
	return results;
}

static Values skip_iterations(Builder *, void *context)
{
	return copy_values(((const PeelState *)context)->loop.initial);
}

static Values emit_remaining_iterations(Builder *builder, PeelState state)
{
	LoopTypeCache *cache = state.loop.cache;
	bool may_peel = state.peeled_count < MAX_PEELED_ITERATIONS && builder->peel_depth < MAX_PEEL_DEPTH;

	if (state.loop.condition->constant && !has_first_iteration(state.loop.trip_count, state.loop.condition))
		return skip_iterations(builder, &state);
	if (!may_peel || state.peeled_count >= cache->peel_count) {
		LoopBodyAttempt attempt = { .builder = builder, .loop = &state.loop };

		if (iterate_to_fixpoint(&attempt, may_peel))
			return emit_loop_node(&attempt);
		cache->peel_count = state.peeled_count + 1;
		cache->widened_types = nullptr;
		state.is_retry = true;
	}
	return emit_if(builder, state.loop.condition, emit_peeled_iteration, skip_iterations, &state);
}

Values emit_while(Builder *builder, Loop loop)
{
	return emit_remaining_iterations(builder, (PeelState){ .loop = loop });
}
