/* The internals of the op table, the shape rules and the evaluators. The public header is onnx/infer/infer.h. */
#pragma once

#include "onnx/infer/infer.h"
#include "tensor/arithmetic.h"

typedef struct OnnxOpDef OnnxOpDef;

/* The context in which the rules of one node run. */
typedef struct {
	Node *node;
	const OnnxOpDef *definition;
	Symbols *symbols;
	int opset;
	/* The output types, with capacity for the optional outputs. Each starts with the dtype of input 0. */
	Type *out;
	/* For an evaluator: a tensor for each input, nullptr where it is absent, and a slot for each output. */
	const Tensor **in;
	Tensor **results;
	Arena *arena; /* for the results, and for scratch arrays */
} Call;

/* Sets `out`, and checks all preconditions of the op's evaluator. */
typedef void ShapeRule(Call *call);
/* Runs after the shape rule, if `out` is static and not entirely empty. Returns false if it cannot fold the node. */
typedef bool Evaluator(Call *call);
/* Sets the `elements` or the `constant` of typed outputs from the shapes and symbolic elements of the inputs. */
typedef void PropagationRule(Call *call);

struct OnnxOpDef {
	ShapeRule *infer;
	Evaluator *evaluate;
	PropagationRule *propagate;
	Operator operation;         /* for the rules that several ops share */
	double (*function)(double); /* for evaluate_function() */
};

/* nullptr for an op of another domain, and for those that no conversion emits, such as string ops. */
const OnnxOpDef *find_onnx_op_def(const Node *node);

/* call.c */

/* Raises an error that shows the op and its input types. */
[[gnu::format(printf, 2, 3), noreturn]] void reject_node(const Call *call, const char *pattern, ...);
/* Rejects an absent input. */
const Type *get_input_type(const Call *call, int index);
/* The type of input `index`, which must have `rank`. If its rank is unknown, its dims are new unknowns. */
Type require_input_rank(const Call *call, int index, int rank);
/* The common rank of inputs 0 and 1, which must be at least `min`, or UNKNOWN_RANK. */
int get_common_rank(const Call *call, int min);
/* The common dtype of the inputs in [first, stop). */
DType get_common_dtype(const Call *call, int first, int stop);
/* NO_DTYPE for an unsupported dtype. */
DType get_dtype_attr(const Call *call, const char *name, DType default_value);
int64_t get_positive_attr(const Call *call, const char *name, int64_t default_value);
int check_axis(const Call *call, int64_t axis, int rank);
/* A bit for each of `axes`. Rejects duplicates. */
unsigned make_axis_mask(const Call *call, Ints axes, int rank);

constexpr int UNKNOWN_COUNT = -1;

/* The elements of an int32 or int64 `value`, as Dims. Unknown elements of a small tensor become new symbols. */
Ints get_symbolic_elements(Symbols *symbols, Value *value);
/* Whether the node has input `index` or attribute `name`. Pass -1 or nullptr to skip either. */
bool has_input_or_attr(const Call *call, int index, const char *name);
/* The Dims of input `index` if present, and otherwise of attribute `name`. The count may be UNKNOWN_COUNT. */
Ints get_list_operand(const Call *call, int index, const char *name);
/* The same, rejecting any other count. */
Ints require_list_length(const Call *call, int index, const char *name, int count);
bool has_symbols(Ints list);
/*
 * Sets `axes` to the normalized axes argument, stored in `buffer`, or to all axes if it is absent. False if it is
 * dynamic.
 */
bool try_get_axes(const Call *call, int index, int rank, int64_t *buffer, Ints *axes);

Dim make_unknown_dim(const Call *call);
Type make_unknown_shape(const Call *call, DType dtype, int64_t rank);
/* `dim`, which must be at least `min` for the node to succeed. Rejects a smaller constant. */
Dim require_min_dim(const Call *call, Dim dim, int64_t min);
/* Of two dims that must be equal, the static one if there is one. Rejects different constants. */
Dim unify_dims(const Call *call, Dim a, Dim b);
/* Broadcasts the shape of `result` with that of `other`. */
void broadcast_into(const Call *call, Type *result, const Type *other);
/* Rejects a static `dim` that is not a multiple of `divisor`. */
Dim divide_exactly(const Call *call, Dim dim, Dim divisor);
Dim divide_rounding_up(const Call *call, Dim dim, Dim divisor);

/* math.c and einsum.c */
ShapeRule infer_identity, infer_predicate, infer_broadcast, infer_comparison, infer_power, infer_where, infer_clip,
        infer_cast, infer_cast_like, infer_along_axis, infer_cumulative, infer_dropout, infer_reduce, infer_arg_reduce,
        infer_matmul, infer_integer_matmul, infer_gemm, infer_det, infer_einsum, infer_dft, infer_quantize,
        infer_dequantize, infer_dynamic_quantize;
/* A bit for each axis that a reduction removes. False if the axes are dynamic. */
bool try_get_reduced_axes(const Call *call, unsigned *axes);

/* layout.c */
ShapeRule infer_shape, infer_size, infer_reshape, infer_flatten, infer_squeeze, infer_unsqueeze, infer_transpose,
        infer_concat, infer_split, infer_expand, infer_tile, infer_pad, infer_trilu, infer_depth_to_space,
        infer_space_to_depth;
/* The dims that a Shape node selects from an input of known rank. */
Ints get_selected_dims(const Call *call);
/* The input axis of output `axis` of a Transpose. */
int get_transpose_source_axis(const Call *call, int axis);
/* The padding before and after each axis. False if the axes are dynamic. */
bool read_pads(const Call *call, Dim *before, Dim *after);

/* index.c */
ShapeRule infer_slice, infer_gather, infer_gather_elements, infer_gather_nd, infer_scatter_elements, infer_scatter_nd,
        infer_one_hot, infer_non_zero, infer_compress, infer_unique, infer_top_k, infer_nms;

typedef struct {
	Dim first, step, count;
} SliceRange;

/* The range that a Slice selects on each axis. False if the axes are dynamic. */
bool read_slice(const Call *call, SliceRange *ranges);

/* source.c */
ShapeRule infer_constant, infer_constant_of_shape, infer_range, infer_random_like, infer_eye_like, infer_random,
        infer_multinomial;
/* nullptr for a string or a sparse tensor. */
const Tensor *get_constant_tensor(const Call *call);

/* window.c and layers.c */
ShapeRule infer_conv, infer_integer_conv, infer_conv_transpose, infer_pool, infer_global_pool, infer_unpool,
        infer_col2im, infer_resize, infer_grid_sample, infer_affine_grid, infer_roi_align, infer_max_roi_pool,
        infer_batch_norm, infer_layer_norm, infer_rms_norm, infer_rnn, infer_attention;

/* control.c */
ShapeRule infer_if, infer_loop, infer_sequence_empty, infer_sequence_construct, infer_sequence_insert,
        infer_sequence_erase, infer_sequence_at, infer_sequence_length, infer_split_to_sequence,
        infer_concat_from_sequence;

/* data_propagation.c */
PropagationRule propagate_constant, propagate_shape, propagate_size, propagate_data_movement, propagate_concat,
        propagate_cast, propagate_arithmetic, propagate_comparison, propagate_reduce, propagate_where;

/* infer.c */
/* Zeroed memory in the arena of `call`. The size of `type` must not exceed MAX_CONSTANT_BYTES. */
#define CALL_ARRAY(call, type, count) ((type *)arena_alloc((call)->arena, (size_t)(count), sizeof(type)))
Tensor *allocate_tensor(const Call *call, const Type *type);
/* Allocates the zeroed tensor of output `index`. */
Tensor *allocate_result(Call *call, int index);
/* Fills in `results` from `in` and `out`. */
bool run_evaluator(Call *call);

/* onnx/eval/math.c */
Evaluator evaluate_unary, evaluate_function, evaluate_variadic, evaluate_mean, evaluate_clip, evaluate_cast,
        evaluate_reduce, evaluate_reduce_mean, evaluate_arg_reduce, evaluate_cumulative, evaluate_matmul,
        evaluate_range;
/* The op's Operator, which for Mod depends on an attribute. */
Operator get_operator(const Call *call);

/* onnx/eval/layout.c and onnx/eval/index.c */
Evaluator evaluate_reshape, evaluate_transpose, evaluate_concat, evaluate_split, evaluate_expand, evaluate_tile,
        evaluate_pad, evaluate_slice, evaluate_trilu, evaluate_eye_like, evaluate_constant_of_shape, evaluate_where,
        evaluate_gather, evaluate_gather_elements, evaluate_gather_nd, evaluate_scatter_elements, evaluate_scatter_nd,
        evaluate_one_hot, evaluate_non_zero, evaluate_compress, evaluate_top_k;
