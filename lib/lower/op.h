/*
 * The interface between a lowering and its Paddle op. Paddle passes an argument either as an attribute or as an
 * operand, so the accessors find it by name in both forms. They record each read, and an unread argument is refused.
 */
#pragma once

#include "builder/builder.h"
#include "pir/program.h"

typedef struct Op Op;
typedef struct Lowering Lowering;

/* An entry of the op table. The in-place form of the op (relu_) shares it. */
typedef struct {
	const char *name;
	/* Names in Paddle's order. "?" marks an optional operand, and "..." accepts any number of operands. */
	const char *operands;
	/* Returns the first result, or nullptr if it has called set_result() for that too. */
	Value *(*lower)(Builder *builder, Op *op);
	/* Without `lower`, one of these is applied to the operands. With it, they are parameters of the lowering. */
	Value *(*unary)(Builder *builder, Value *x);
	Value *(*binary)(Builder *builder, Value *x, Value *y);
	Opcode onnx_op;
	const char *custom_op;    /* "DOMAIN:OP", from --custom-op */
	const char *ignored_args; /* arguments that can't change the results of an inference */
	/* The operand that the first result overwrites, or "-". Without this, a name with "_" overwrites the first. */
	const char *in_place;
	bool has_operands_of_one_rank; /* so operands of dynamic rank need no branch for each combination */
	int min_opset;                 /* the lowest opset for all its forms, if above MIN_OPSET */
	const char *note;              /* for the manual: what is refused, and what ONNX lacks */
} PaddleOpDef;

/* Each family ends with {}, and the list of families with nullptr. */
extern const PaddleOpDef *const op_families[];
/* A linear search. Returns nullptr if the op is not supported. */
const PaddleOpDef *find_op_def(const char *name);
/* The index of the operand `name`, or -1. */
int find_operand_index(const PaddleOpDef *def, const char *name);
/* One bit for the index of each operand in the space-separated `names`. */
uint64_t get_operand_mask(const PaddleOpDef *def, const char *names);

/* The ONNX value of a Var: nothing, a tensor, a list whose length is fixed, or an array. */
typedef struct {
	Value *value;
	Values list;
	bool is_list;
	const struct Array *array;
} Binding;

static inline bool has_content(Binding binding)
{
	return binding.value || binding.is_list || binding.array;
}

struct Op {
	const PirOp *pir;
	const PaddleOpDef *def;
	Lowering *lowering;
	uint64_t operands_read, attrs_read;
};

/* Ends the lowering of this op. The message is printed after "can't convert NAME: ". */
#define refuse_op raise_error

bool has_arg(const Op *op, const char *name);
/* Marks the space-separated `names` as read, when the other arguments make them irrelevant. */
void ignore_args(Op *op, const char *names);

/* nullptr if an optional operand is absent. */
Value *get_operand(Op *op, const char *name);
Values get_operand_list(Op *op, const char *name);
/* For definitions whose operands are "...". */
Binding get_operand_at(Op *op, int index);

/* Arguments that must be constant. A missing or computed one is a refusal. */
bool get_bool_arg(Op *op, const char *name);
/* False if the op lacks it. */
bool get_flag_arg(Op *op, const char *name);
int64_t get_int_arg(Op *op, const char *name);
double get_float_arg(Op *op, const char *name);
const char *get_string_arg(Op *op, const char *name);
/* A single number is a list of one. */
Ints get_ints_arg(Op *op, const char *name);
Floats get_floats_arg(Op *op, const char *name);
/* The index of a string argument in the space-separated `choices`. Any other string is a refusal. */
int get_enum_arg(Op *op, const char *name, const char *choices);
/* Returns `default_dtype` if Paddle wrote an undefined dtype. */
DType get_dtype_arg(Op *op, const char *name, DType default_dtype);
/* A constant of that type from an attribute that lists its elements. */
Value *emit_tensor_arg(Builder *builder, Op *op, const char *name, Type type);
/* The JSON value of the attribute. */
const Json *get_json_arg(Op *op, const char *name);
/* Refuses an op whose `is_test` is false. */
void require_eval_mode(Op *op);
/* The same, unless the argument named `rate` is zero. */
void require_no_dropout(Op *op, const char *rate);

/* Arguments that may be computed, as an int64 vector and as a scalar. try_get_ints() tests for a constant. */
Value *emit_ints_arg(Builder *builder, Op *op, const char *name);
/* As emit_ints_arg(), where the op determines the length: an operand of dynamic length is assumed to have `count`. */
Value *emit_sized_ints_arg(Builder *builder, Op *op, const char *name, int count);
Value *emit_scalar_arg(Builder *builder, Op *op, const char *name, DType dtype);

/* A used result that the lowering doesn't set is a refusal. */
bool is_result_used(const Op *op, int index);
void set_result(Op *op, int index, Value *value);
void set_result_list(Op *op, int index, Values list);
void bind_result(Op *op, int index, Binding binding);
/* In ops/builtin.c: the lowering of an op whose result is its first operand. */
Value *lower_copy(Builder *builder, Op *op);
