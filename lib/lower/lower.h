/* Lowers a Paddle program to an ONNX model. */
#pragma once

#include "lower/op.h"
#include "pir/ssa/ssa.h"

typedef struct {
	int opset;
	bool raises_opset;       /* to the lowest opset that supports the model, instead of refusing it */
	bool samples_argmax;     /* multinomial returns the most probable class, so that runs are deterministic */
	const char **custom_ops; /* PADDLE_OP=DOMAIN:OP; an stb_ds array */
} LowerOptions;

/* The ops with the same name that are refused for the same reason. */
typedef struct {
	const PirOp *first;
	const char *reason;
	int count;
} Refusal;

typedef struct {
	int64_t column;
	const char *name;
	Value *value;
} Fetch;

struct Lowering {
	Program *program;
	SsaProgram ssa;
	LowerOptions options;
	Builder *builder;
	Binding *bindings; /* by Var.index */
	struct {
		const char *key;
		const PaddleOpDef *value;
	} *op_defs; /* a cache, by op name */
	struct {
		const char *key;
		Value *value;
	} *parameters;
	Fetch *fetches;
	struct {
		const PirOp *key;
		struct LoopState *value;
	} *loops;
	Refusal *reasons;  /* one for each failure of an op, except in a discarded loop body */
	Refusal *refusals; /* in program order. The model is complete only if there are none */
	Model *model;
};

/* Lowers every supported op, and lists the others. It can be called again on the same program. */
Lowering *lower_program(Program *program, LowerOptions options);
/* Lowers the same program with other options, and reuses its SSA form. */
Lowering *lower_again(const Lowering *previous, LowerOptions options);
/* Lowers the ops of a block into the builder's current graph, and returns its yields as an stb_ds array. */
Binding *lower_block(Lowering *lowering, const Block *block);
/* Lowers one Op with its definition, and checks that every argument was read. */
void apply_op_def(void *context);
/* Placeholder values, without a producer, of the types that Paddle recorded. */
Binding make_recorded_binding(Builder *builder, const VarType *recorded);

/* Groups `reasons` into `refusals`. */
void collect_refusals(Lowering *lowering);
/* The lowest opset at which nothing in that program is refused, or 0. */
int find_min_opset(const Lowering *lowering);
/* As in "line 12: can't convert conv2d (3 times, first in /Net/): reason". */
const char *format_refusal(const Refusal *refusal);
/* Returns the model, or prints every refusal and raises an error. */
Model *convert_program(Program *program, LowerOptions options);

/* The argument for convert_to_ssa(), from the `in_place` fields of the op table. */
const InPlaceRule *list_in_place_rules(void);
/* The op table sorted by name, as an stb_ds array. */
PaddleOpDef *list_sorted_op_defs(void);
/* One line per op: its name, the lowest opset for all its forms, and its note, separated by tabs. */
void list_ops(Stream output);
