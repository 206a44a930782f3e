/*
 * Which parts of a model stay float32. fp16_groups.c builds the plan, fp16_propagation.c completes it, and fp16.c
 * applies it.
 */
#pragma once

#include "passes/precision/fp16.h"
#include "passes/rewriter/rewriter.h"

/* How an op's result depends on its inputs. Comparisons rely on the order: later classes change the data more. */
typedef enum {
	CLASS_FP32_ONLY,  /* the op stays float32 */
	CLASS_COPY,       /* each result element is a copy of an input element */
	CLASS_ARITHMETIC, /* basic arithmetic, as in the computation of sizes and indices */
	CLASS_GENERAL,    /* any other op that supports float16 */
	CLASS_BOUNDED,    /* the result is small for every input */
} OpClass;

/* A float32 value. */
typedef struct Fp32Value {
	Value *value;
	struct PrecisionGroup *producer; /* nullptr for a constant or a weight */
	struct PrecisionGroup **consumers;
	bool may_overflow;    /* may exceed 65504, the maximum of float16 */
	bool needs_precision; /* derives from an integer, a tiny constant or a large intermediate sum */
	bool is_from_integer; /* needs precision because it derives from an integer */
	Value *converted;     /* the value in the other dtype, created on first use */
} Fp32Value;

typedef struct {
	Value **slot;
	Fp32Value *fp32;
} GroupOperand;

/* Values that share one dtype: those of a node, a graph input or output, a carried value or an If output. */
typedef struct PrecisionGroup {
	Node *node; /* nullptr unless the group is a node */
	OpClass op_class;
	GroupOperand *operands;
	Fp32Value **results;
	int ordinary_operand_count; /* operands that are not constant and do not need precision */
	bool keeps_fp32;
	bool needs_exact_inputs; /* the inputs determine a size, an index or an order */
	bool is_angle_source;    /* the result reaches a periodic op through no matrix product */
	bool has_only_fp32_uses; /* a copy op whose consumers all need float32 */
} PrecisionGroup;

typedef struct {
	PrecisionGroup **groups; /* in topological order, except for the back edges of loops */
	Fp32Value **values;
	SIDE_TABLE(Fp32Value *) fp32_by_value;
} Fp16Plan;

/* The model must be typed. Marks the groups and values that need float32 regardless of their neighbors. */
Fp16Plan build_precision_groups(Rewriter *rewriter, const Fp16Options *options);
void propagate_fp32(Fp16Plan *plan);

/* Whether `--keep-float32 name` selects `node`. */
bool has_op_or_scope(const Node *node, const char *name);
