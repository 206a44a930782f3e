/* Loops whose carried values can change their dtype or rank, as in Paddle, and values of dynamic rank. */
#pragma once

#include "builder/builder.h"

/* The types inferred for a loop. An inner loop is built many times, which would take exponential time without it. */
typedef struct {
	struct WidenedType *widened_types; /* for each carried value */
	int widening_count;
	int peel_count;
} LoopTypeCache;

typedef struct {
	Value *trip_count, *condition;
	/*
	 * An entry is nullptr if the first iteration defines the value before any use. After zero iterations the result
	 * is then zeros, or nullptr if the loop is known not to run.
	 */
	Values initial;
	LoopBodyFn body;
	void *context;
	LoopTypeCache *cache;
} Loop;

/*
 * As emit_loop(), without a trip count or scan outputs. If a carried value changes its dtype or rank, the first
 * iterations are peeled, so the model may contain several copies of the body.
 */
Values emit_while(Builder *builder, Loop loop);
/* Whether a loop is known to run at least once. `trip_count` and the initial `condition` can be nullptr. */
bool has_first_iteration(const Value *trip_count, const Value *condition);

/* A mask with bit r set if `x` can have rank r, or 0 if it can have any rank. */
unsigned get_possible_ranks(Builder *builder, const Value *x);
/* Does nothing if the rank of `x` is static. */
void set_possible_ranks(Builder *builder, const Value *x, unsigned ranks);
/* The union of two rank masks, or 0 if it has too many ranks. */
unsigned join_ranks(unsigned ranks, unsigned other);
/* Records a possible type of `x`, which has a dynamic rank. The caller must record all types of that rank. */
void add_possible_type(Builder *builder, const Value *x, Type type);
/* Records each possible type of `source` for `x`. */
void copy_possible_types(Builder *builder, const Value *x, const Value *source);
/* Restricts the type of `x` to the mask `ranks`. With a single rank, the model fails at run time on any other. */
Value *emit_narrow_ranks(Builder *builder, Value *x, unsigned ranks);
/* Removes each of `axes` whose dim is 1 at run time, and keeps the others. */
Value *emit_dynamic_squeeze(Builder *builder, Value *x, Ints axes);
Value *emit_has_rank(Builder *builder, Value *x, int rank);
/* An Identity that is excluded from CSE, so that the caller can change its type. */
Value *emit_private_copy(Builder *builder, Value *x);

/* Makes a new subgraph the current graph. The caller must restore `builder->graph`. */
Graph *enter_body(Builder *builder);
/* Converts a tensor of one element to a bool scalar. */
Value *emit_bool_scalar(Builder *builder, Value *condition);
/* Adds an If or a Loop whose subgraphs are complete. */
Values add_control_node(Builder *builder, Opcode op, Values inputs, Attrs bodies, int output_count);
/* A value without a producer, with a new symbol for each dynamic dim. */
Value *make_placeholder(Builder *builder, Type type);
/* A tensor of zeros of `type`, with 1 for each dynamic dim. */
Value *emit_zero_placeholder(Builder *builder, const Type *type);
/* Raises an error unless `x` is a constant that `dtype` represents exactly. */
Value *emit_lossless_cast(Builder *builder, Value *x, DType dtype);
/*
 * Selects one of the two `results` without an If, or returns nullptr. It may hoist nodes out of `branches`: call
 * remove_hoisted_nodes() on each branch afterwards.
 */
Value *try_if_conversion(Builder *builder, Value *condition, Values results, Graph *const branches[2]);
void remove_hoisted_nodes(Graph *branch);
