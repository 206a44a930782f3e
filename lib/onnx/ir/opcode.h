/* The ops of ONNX's standard domain, and the properties that the builder and the passes rely on. */
#pragma once

#include "base/base.h"

typedef enum : uint16_t {
	NO_OPCODE, /* a custom op, of which nothing is known */
#define OPCODE(identifier, name, traits) identifier,
#include "onnx/ir/opcodes.inc"
#undef OPCODE
	OPCODE_END,
} Opcode;

/* A list that ends with NO_OPCODE. */
#define OPCODES(...) ((const Opcode[]){ __VA_ARGS__, NO_OPCODE })

/* A trait is a guarantee. An op that lacks it may still have the property. */
typedef enum : uint32_t {
	NO_TRAITS = 0,
	TRAIT_ELEMENTWISE = 1 << 0,     /* a result element depends only on the broadcast inputs at its index */
	TRAIT_DATA_MOVEMENT = 1 << 1,   /* each element of output 0 is a copy of an element of input 0 */
	TRAIT_RESHAPE = 1 << 2,         /* changes only the shape of input 0 */
	TRAIT_CANNOT_FAIL = 1 << 3,     /* for any input values, if the operands of an elementwise op broadcast */
	TRAIT_COMMUTATIVE = 1 << 4,     /* op(x, y) = op(y, x) */
	TRAIT_IDENTITY_ZERO = 1 << 5,   /* op(x, 0) = x */
	TRAIT_IDENTITY_ONE = 1 << 6,    /* op(x, 1) = x */
	TRAIT_INVOLUTION = 1 << 7,      /* op(op(x)) = x */
	TRAIT_IDEMPOTENT = 1 << 8,      /* op(op(x)) = op(x) */
	TRAIT_ROUNDING = 1 << 9,        /* rounds to an integer */
	TRAIT_PERIODIC = 1 << 10,       /* reads an angle, whose absolute error matters at any magnitude */
	TRAIT_ORDERING = 1 << 11,       /* <, <=, > or >= */
	TRAIT_MATRIX_PRODUCT = 1 << 12, /* a contraction of its inputs */
	TRAIT_LINEAR_LAYER = 1 << 13,   /* the inputs are x, a weight and an optional bias */
	TRAIT_NORMALIZATION = 1 << 14,  /* divides by a norm or by a standard deviation */
	TRAIT_RANDOM = 1 << 15,
	TRAIT_TAKES_SEQUENCES = 1 << 16,
} OpTraits;

extern const OpTraits opcode_traits[OPCODE_END];

const char *get_opcode_name(Opcode opcode);
/* NO_OPCODE if ONNX has no op of that `name`. */
Opcode find_opcode(const char *name);

static inline bool contains_opcode(const Opcode *list, Opcode opcode)
{
	while (*list && *list != opcode)
		list++;
	return *list != NO_OPCODE;
}
