/*
 * A pass rebuilds a model through the builder, which infers, folds and deduplicates each node, and then tries the
 * rewrite patterns on it. The nodes that a pattern emits are matched too. Bodies come before the node that holds them.
 */
#pragma once

#include "builder/builder.h"

typedef struct Rewriter Rewriter;

/*
 * Gets a typed node that is in no graph yet. Returns a replacement for each of its outputs, or NO_VALUES if it does not
 * match. It emits new nodes and never modifies old ones, which may have other uses. Ranks and dtypes can be unknown.
 * C does not specify the order in which arguments are evaluated, so at most one argument of a call may emit a node.
 */
typedef Values RewriteFn(Rewriter *rewriter, const Node *node);

typedef struct {
	/* The pattern is tried on these ops and on those with one of `traits`; if neither is set, on all ops. */
	const Opcode *opcodes;
	OpTraits traits;
	RewriteFn *rewrite;
	const char *name; /* for --trace */
	/* Tried only on a node with bodies, after its inputs are replaced and before its bodies are rewritten. */
	bool is_early;
} RewritePattern;

#define PATTERN(function) .rewrite = (function), .name = #function

/* A tensor that has some symbolic dim, and the graph that defines it. */
typedef struct {
	Value *tensor;
	const Graph *graph;
} DimSource;

/* The state of the passes over one model. */
struct Rewriter {
	Model *model;
	Builder *builder;
	WeightReader weights; /* the owner closes it */
	Arena scratch;        /* reset before each node of the old graph */
	UseCounts use_counts;
	bool is_tracing;

	/* For rewriter.c */
	const RewritePattern *const *tables;
	const RewritePattern **patterns_by_opcode[OPCODE_END];
	SIDE_TABLE(Value *) replacements;
	struct {
		Dim key;
		DimSource value;
	} *dim_sources;
	const Node *current_node;
	int pattern_depth;
	bool has_changed;
};

/* Each of `tables` ends with {}, and the list with nullptr. `is_tracing` prints each rewrite on stderr. */
Rewriter *rewriter_new(Model *model, const Target *target, const RewritePattern *const *tables, bool is_tracing);
/* Eliminates dead nodes, counts uses, and resets the builder so that it applies no patterns. */
void begin_pass(Rewriter *rewriter);
/* One pass over all nodes, in which the first matching pattern applies. Returns whether any value was replaced. */
bool rewrite_model(Rewriter *rewriter);
/* For --trace: reports that the rewrite `name` has changed `node`. */
void trace_rewrite(const Rewriter *rewriter, const char *name, const Node *node);
/* Adds a node of an old graph to the builder's graph, and records the replacements of its outputs. */
void rewrite_old_node(Rewriter *rewriter, Node *node);
/* The value of the new graph that corresponds to `old`. */
Value *get_replacement(Rewriter *rewriter, Value *old);

static inline int get_use_count(Rewriter *rewriter, const Value *value)
{
	return SIDE_ENTRY(&rewriter->use_counts, value);
}

/* A node with the op, inputs, attributes and name of `old`, and new outputs. It is in no graph. */
Node *copy_node(const Node *old);
/* Emits such a copy with other inputs. Returns its first output. */
Value *emit_node_copy(Rewriter *rewriter, const Node *old, Values inputs);
/* Calls emit_node_copy() with input `index` replaced. */
Value *emit_copy_with_input(Rewriter *rewriter, const Node *old, int index, Value *input);
/* The producer of `value`, if it has `opcode`, is in the current graph and has no other use. Otherwise nullptr. */
Node *get_sole_producer(Rewriter *rewriter, const Value *value, Opcode opcode);
/* The same for any standard op. */
Node *get_any_sole_producer(Rewriter *rewriter, const Value *value);
/* Whether both types are known and proved equal. */
bool is_same_tensor_type(const Type *a, const Type *b);

/* A tensor in scope that has `dim` on some axis: a graph input, or one from record_dim_source(). May be nullptr. */
Value *find_tensor_with_dim(Rewriter *rewriter, Dim dim);
void record_dim_source(Rewriter *rewriter, Value *tensor);
