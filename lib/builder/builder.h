/*
 * The API that lowerings and passes use to emit ONNX nodes. It hides the differences between opsets, and the missing
 * kernels and bugs of the target. Every result is typed, small constants are folded, and duplicate nodes are merged.
 * Axes may be negative. A "vector" is a 1-D tensor. Shapes, dims and indices are int64.
 */
#pragma once

#include "onnx/infer/infer.h"
#include "onnx/ir/weight.h"
#include "target/target.h"

typedef struct Builder {
	Model *model;
	const Target *target;
	bool keeps_illegal_nodes; /* do not refuse a node without a kernel: a pass accepts any valid model */
	Graph *graph;             /* the graph that receives new nodes */
	const char *scope;        /* the name scope of new nodes */
	int required_opset;       /* the highest opset for which require_opset() has failed */
	int peel_depth;           /* the number of peeled loop iterations that enclose `graph` */
	WeightReader weights;     /* reads quantized weights, arguments, and weights for the NaN analysis */
	struct {
		size_t key; /* the hash of a node, a constant or a symbolic value */
		Value *value;
	} *cse_table;
	struct {
		const Value *key; /* a result of emit_dynamic_squeeze() that has a dynamic rank */
		struct SqueezeOrigin {
			Value *x;
			Ints axes;
		} value;
	} *squeezes;
	struct {
		const Value *key;
		const struct Interval *value;
	} *intervals;        /* the cache of the NaN analysis */
	bool guards_windows; /* for dynamic dims of the model's inputs too: see window_guard.h */
	struct {
		const Value *key;
		struct Crop {
			Value *input, *dims;
		} value;
	} *crops; /* the guarded results that equal the input of their crop unless they are empty */
	struct {
		const Value *key; /* of dynamic rank */
		struct RankSet {
			unsigned ranks; /* see get_possible_ranks() */
			Type *types;    /* by rank: the dims that are static if the value has that rank */
		} value;
	} *rank_sets;
	/* A pass sets this hook. It gets each new typed node, and returns replacements for its outputs or NO_VALUES. */
	Values (*rewrite)(void *context, const Node *node);
	void *rewrite_context;
} Builder;

/* builder.c */

/* Creates a builder for the main graph of `model` and the default target. */
Builder *builder_new(Model *model);
/* Whether the model's opset is at least `opset`. */
bool has_opset(const Builder *builder, int opset);
/* Raises the error "ONNX has no `feature` before opset `opset`" unless has_opset() is true. */
void require_opset(Builder *builder, int opset, const char *feature);
/* Emits one node, as given. A dtype that has no kernel in the target is widened, or refused. */
Values emit_multi_output_op(Builder *builder, Opcode op, Values inputs, Attrs attrs, int output_count);
/* The same for an op with one output. ONNX() is the short form for an op without attributes. */
Value *emit_op(Builder *builder, Opcode op, Values inputs, Attrs attrs);
#define ONNX(builder, op, ...) emit_op(builder, op, VALUES(__VA_ARGS__), NO_ATTRS)
/* Adds `node` without dtype legalization, but with workarounds. Returns its outputs or their replacements. */
Values add_node(Builder *builder, Node *node);
/* Returns `x` typed with `dims`, which must be true although inference can't prove them. A -1 is ignored. */
Value *assume_dims(Builder *builder, Value *x, Ints dims);
/* Raises an error if the rank is dynamic. */
int get_rank(const Value *x);

static inline bool has_bug(const Builder *builder, RuntimeBug bug)
{
	return builder->target->bugs & BUG_BIT(bug);
}

static inline DType get_dtype(const Value *x)
{
	return x->type.dtype;
}

/* The result is negative if the dim is dynamic. */
static inline Dim get_dim(const Value *x, int64_t axis)
{
	return x->type.dims[normalize_axis(axis, get_rank(x))];
}

/* constants.c, cse.c */

/* Whether `graph` is the current graph or encloses it. */
bool is_graph_in_scope(const Builder *builder, const Graph *graph);
/* Returns the shared value for a constant that equals `tensor`. */
Value *intern_constant(Builder *builder, const Tensor *tensor);
Value *emit_scalar(Builder *builder, DType dtype, double number);
/* A scalar of the dtype of `x`. */
Value *emit_scalar_like(Builder *builder, const Value *x, double number);
Value *emit_int_scalar(Builder *builder, DType dtype, int64_t number);
/* A constant int64 vector. */
Value *emit_ints(Builder *builder, Ints numbers);
Value *emit_floats(Builder *builder, DType dtype, Floats numbers);
/* Whether a few nodes compute `x` from constants and from parameters of up to `max_element_count` elements. */
bool is_load_time_constant(const Value *x, int64_t max_element_count);
/* Returns `x` as a constant if it is a load-time constant of small parameters, and `x` itself otherwise. */
Value *fold_parameters(Builder *builder, Value *x);
/* A tensor of `shape` that is filled with `fill_value`, which has one element and need not be constant. */
Value *emit_fill(Builder *builder, Value *shape, Value *fill_value);
Value *emit_fill_like(Builder *builder, Value *x, double number);

/* arithmetic.c: the operands have the same dtype, and broadcast */

Value *emit_cast(Builder *builder, Value *x, DType dtype);
Value *emit_add(Builder *builder, Value *x, Value *y);
Value *emit_sub(Builder *builder, Value *x, Value *y);
Value *emit_mul(Builder *builder, Value *x, Value *y);
/* Integer division rounds towards zero. */
Value *emit_div(Builder *builder, Value *x, Value *y);
Value *emit_add_scalar(Builder *builder, Value *x, double number);
Value *emit_mul_scalar(Builder *builder, Value *x, double number);
Value *emit_neg(Builder *builder, Value *x);
Value *emit_abs(Builder *builder, Value *x);
Value *emit_one_minus(Builder *builder, Value *x);
/* As Python's // and %. */
Value *emit_floor_divide(Builder *builder, Value *x, Value *y);
Value *emit_mod(Builder *builder, Value *x, Value *y);
Value *emit_min(Builder *builder, Value *x, Value *y);
Value *emit_max(Builder *builder, Value *x, Value *y);
/* `min` or `max` can be nullptr, for no bound. */
Value *emit_clip(Builder *builder, Value *x, Value *min, Value *max);
Value *emit_clip_between(Builder *builder, Value *x, double min, double max);
Value *emit_round_to_even(Builder *builder, Value *x);
Value *emit_round_away_from_zero(Builder *builder, Value *x);
Value *emit_matmul(Builder *builder, Value *x, Value *y);

Value *emit_equal(Builder *builder, Value *x, Value *y);
Value *emit_not_equal(Builder *builder, Value *x, Value *y);
Value *emit_less(Builder *builder, Value *x, Value *y);
Value *emit_less_equal(Builder *builder, Value *x, Value *y);
Value *emit_greater(Builder *builder, Value *x, Value *y);
Value *emit_greater_equal(Builder *builder, Value *x, Value *y);
Value *emit_less_scalar(Builder *builder, Value *x, double number);
Value *emit_greater_scalar(Builder *builder, Value *x, double number);
Value *emit_equal_scalar(Builder *builder, Value *x, double number);
Value *emit_and(Builder *builder, Value *x, Value *y);
Value *emit_or(Builder *builder, Value *x, Value *y);
Value *emit_not(Builder *builder, Value *x);
Value *emit_where(Builder *builder, Value *condition, Value *x, Value *y);
/* Whether it is proved at conversion time that no element of `x` is negative. */
bool is_never_negative(const Builder *builder, const Value *x);
/* where(x < 0, replacement, x) */
Value *emit_replace_negative(Builder *builder, Value *x, Value *replacement);

/* shapes.c */

Value *emit_shape(Builder *builder, Value *x);
/* The dim of `axis`, as a vector of one element. */
Value *emit_dim(Builder *builder, Value *x, int64_t axis);
/* The dims of `axes`, as a vector. */
Value *emit_dims(Builder *builder, Value *x, Ints axes);
/* The product of the dims of the axes [start, stop), as a vector of one element. */
Value *emit_dim_product(Builder *builder, Value *x, int start, int stop);
/* The shape of `x`, with the dims of the axes [start, stop) replaced by the vector `dims`. */
Value *emit_spliced_shape(Builder *builder, Value *x, int start, int stop, Value *dims);
/* The number of elements, as a scalar. */
Value *emit_element_count(Builder *builder, Value *x);
/* Raises an error if the length is dynamic. */
int get_length(const Value *vector);
/* Returns non-negative axes. Raises an error for one that is out of range or repeated. */
Ints normalize_axes(Ints axes, int rank);

/* reshape.c */

/* As in NumPy: one entry of `shape` can be -1, and a 0 is an empty axis. */
Value *emit_reshape(Builder *builder, Value *x, Value *shape);
/* As ONNX's default: a 0 in `shape` copies the dim of `x` on that axis. */
Value *emit_onnx_reshape(Builder *builder, Value *x, Value *shape);
/* As in Paddle: a 0 in `shape` copies the dim of `x` on that axis, unless `x` is empty. */
Value *emit_paddle_reshape(Builder *builder, Value *x, Value *shape);

/* layout.c */

/* Reshapes `axis` to two axes of dims `outer` and `inner`. One of them can be nullptr, and is then inferred. */
Value *emit_unflatten_axis(Builder *builder, Value *x, int axis, Value *outer, Value *inner);
/* Reshapes the axes [start, stop) to one axis. If start == stop, it inserts an axis of dim 1. */
Value *emit_flatten_axes(Builder *builder, Value *x, int start, int stop);
Value *emit_reshape_to_scalar(Builder *builder, Value *x);
Value *emit_reshape_to_vector(Builder *builder, Value *x);
/* Empty `axes` are a no-op, here and in emit_reduce(). */
Value *emit_squeeze(Builder *builder, Value *x, Ints axes);
Value *emit_unsqueeze(Builder *builder, Value *x, Ints axes);
/* Inserts or removes leading axes of dim 1. */
Value *emit_reshape_to_rank(Builder *builder, Value *x, int rank);
/* Reshapes `vector` so that it broadcasts along `axis` of a tensor of rank `rank`. */
Value *emit_align_to_axis(Builder *builder, Value *vector, int64_t axis, int rank);
Value *emit_transpose(Builder *builder, Value *x, Ints perm);
/* As numpy.moveaxis. */
Value *emit_move_axis(Builder *builder, Value *x, int64_t from, int64_t to);
/* Swaps the last two axes. */
Value *emit_matrix_transpose(Builder *builder, Value *x);
/* Broadcasts `x` and `shape` against each other, as ONNX's Expand. */
Value *emit_expand(Builder *builder, Value *x, Value *shape);
/* Expands all `tensors` to their common shape. */
Values emit_broadcast_tensors(Builder *builder, Values tensors);
Value *emit_tile(Builder *builder, Value *x, Value *repeats);

/* concat_slice.c */

Value *emit_concat(Builder *builder, Values parts, int64_t axis);
/* Concatenates vectors, such as the parts of a shape. */
#define CONCAT_VECTORS(builder, ...) emit_concat(builder, VALUES(__VA_ARGS__), 0)
Value *emit_stack(Builder *builder, Values parts, int64_t axis);
/* `sizes` is a vector of static length, with the dim of each part. */
Values emit_split(Builder *builder, Value *x, int64_t axis, Value *sizes);
/* Splits `axis` into `count` parts of equal dim. */
Values emit_even_split(Builder *builder, Value *x, int64_t axis, int64_t count);
/* As ONNX's Slice. `steps` can be nullptr. */
Value *emit_slice(Builder *builder, Value *x, Ints axes, Value *starts, Value *stops, Value *steps);
/* As Python's slices, which differ from ONNX's if the step is negative and a bound is out of range. */
Value *emit_stepped_slice(Builder *builder, Value *x, Ints axes, Value *starts, Value *stops, Value *steps);
Value *emit_slice_axis(Builder *builder, Value *x, int64_t axis, int64_t start, int64_t stop);
Value *emit_flip(Builder *builder, Value *x, Ints axes);
/* The values and indices of TopK, where the vector `k` is the constant 0. */
Values emit_empty_top_k(Builder *builder, Value *x, Value *k, int axis);

/* pad.c */

typedef enum { PAD_CONSTANT, PAD_REFLECT, PAD_EDGE, PAD_WRAP } PadMode;
/* The vectors `before` and `after` have one entry for each of `axes`. A nullptr `pad_value` means 0. */
Value *emit_pad(Builder *builder, Value *x, Ints axes, Value *before, Value *after, PadMode mode, Value *pad_value);

/* index.c: as the ONNX ops of these names. Negative indices count from the end. */

Value *emit_gather(Builder *builder, Value *x, Value *indices, int64_t axis);
/* The slice at `index` on `axis`, without that axis. */
Value *emit_select(Builder *builder, Value *x, int64_t axis, int64_t index);
/* The elements of `vector` at the constant `indices`, as a vector. */
Value *emit_gather_vector(Builder *builder, Value *vector, Ints indices);
/* where(indices < 0, indices + dim, indices) */
Value *emit_wrap_negative_indices(Builder *builder, Value *indices, Value *dim);
Value *emit_gather_elements(Builder *builder, Value *x, Value *indices, int64_t axis);
Value *emit_gather_nd(Builder *builder, Value *x, Value *indices);
/* The shape of the result of emit_gather_nd(), which is also the shape of the updates of emit_scatter_nd(). */
Value *emit_gathered_shape(Builder *builder, Value *x, Value *indices);
/* The slices along `axis` for which the bool vector `mask` is true. */
Value *emit_compress(Builder *builder, Value *x, Value *mask, int64_t axis);
/* The coordinates of the true elements, as a matrix [count, rank]. */
Value *emit_nonzero(Builder *builder, Value *mask);
/* A matrix whose element [i, j] is j - i. */
Value *emit_diagonal_index_matrix(Builder *builder, Value *row_count, Value *column_count);
/* Sets the elements below `diagonal` to 0 if `upper` is true, and those above it otherwise. */
Value *emit_trilu(Builder *builder, Value *x, int64_t diagonal, bool upper);

/* range.c */

/* As numpy.arange. Each operand has one element, and any rank. */
Value *emit_range(Builder *builder, Value *start, Value *stop, Value *step);
/* An arithmetic progression of `count` terms. As in Paddle, each is the previous term plus `step`, rounded. */
Value *emit_progression(Builder *builder, Value *start, Value *step, Value *count);
/* The int64 vector [0, 1, ..., count - 1]. */
Value *emit_iota(Builder *builder, Value *count);
Value *emit_typed_iota(Builder *builder, Value *count, DType dtype);

/* reduce.c, scan.c */

/* `op` is ReduceSum, ReduceMax and so on. A norm over empty `axes` is the absolute value. */
Value *emit_reduce(Builder *builder, Opcode op, Value *x, Ints axes, bool keep_axes);
Value *emit_any(Builder *builder, Value *x, Ints axes, bool keep_axes);
Value *emit_all(Builder *builder, Value *x, Ints axes, bool keep_axes);
Ints get_all_axes(const Value *x);
/* `op` is ArgMax or ArgMin. Of equal elements, it selects the first. */
Value *emit_arg_reduce(Builder *builder, Opcode op, Value *x, int64_t axis, bool keep_axis);
/* `op` is Softmax or LogSoftmax. */
Value *emit_softmax(Builder *builder, Opcode op, Value *x, int64_t axis);
Value *emit_cumsum(Builder *builder, Value *x, int64_t axis, bool exclusive, bool reverse);

/* control.c, loop.c */

/* Emits the nodes of one branch, and returns its results. */
typedef Values (*BranchFn)(Builder *builder, void *context);
/*
 * Emits an If. `condition` has one element. If it is constant, only the selected branch is emitted, in the current
 * graph. A branch can return nullptr for a result that is unused when that branch is taken.
 */
Values emit_if(Builder *builder, Value *condition, BranchFn then_branch, BranchFn else_branch, void *context);

/* The inputs and outputs of a loop body. */
typedef struct {
	Value *index;        /* int64 scalar, from 0 */
	Values carried;      /* the body replaces each with its next value */
	Value *condition;    /* optional, set by the body: a bool that ends the loop if it is false */
	Values scan_outputs; /* optional, set by the body: values of a fixed shape, stacked on axis 0 */
	bool is_retry;       /* the nodes of the previous call of the body were discarded */
} Iteration;

typedef void (*LoopBodyFn)(Builder *builder, Iteration *iteration, void *context);

/*
 * Emits a Loop of at most `trip_count` iterations, which runs while `condition` is true; either can be nullptr. Returns
 * the carried values, then the scan outputs. `body` is called again, with wider types, until the carried types are
 * stable. A list that a branch or a body returns must outlive the call: use values_new() or copy_values().
 */
Values emit_loop(Builder *builder, Value *trip_count, Value *condition, Values initial, LoopBodyFn body, void *context);
