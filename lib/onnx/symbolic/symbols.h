/*
 * A symbol is an atom or a polynomial over atoms. An atom is an unknown, or the result of an operation that is not
 * polynomial. Both kinds are interned, and no proof recurses deeper than MAX_PROOF_DEPTH.
 */
#pragma once

#include "onnx/symbolic/bounds.h"
#include "onnx/symbolic/dims.h"
#include "onnx/symbolic/polynomial.h"

typedef enum { UNKNOWN, POLYNOMIAL, SUM, PRODUCT, QUOTIENT, MINIMUM, MAXIMUM, BROADCAST, APPLICATION } OperationKind;

constexpr int MAX_PROOF_DEPTH = 3;

typedef struct {
	int64_t kind; /* an OperationKind. The struct is hashed, so it must have no padding */
	Dim a, b;
} Operation;

typedef struct {
	Operation origin;
	Bounds bounds;
	const char *name;
	const Term *terms;
	int term_count;
	bool is_data_dependent;
} Symbol;

typedef struct {
	char *key;
	Dim value;
} NamedSymbol;

struct Symbols {
	Symbol *all; /* by index. Index 0 is unused: it terminates the factors of a term */
	NamedSymbol *named_dims, *functions;
	struct {
		Operation key;
		Dim value;
	} *atoms;
	struct {
		size_t key;
		Dim value;
	} *polynomials; /* by hash, with linear probing */
};

static inline uint32_t get_symbol_index(Dim symbol)
{
	return (uint32_t)(symbol - INT64_MIN);
}

/* The pointer is valid until the next symbol is added. */
static inline Symbol *get_symbol(const Symbols *symbols, Dim dim)
{
	if (!get_symbol_index(dim) || get_symbol_index(dim) >= arrlenu(symbols->all))
		raise_error("%" PRId64 " is not a valid dim", dim);
	return &symbols->all[get_symbol_index(dim)];
}

static inline Operation get_origin(const Symbols *symbols, Dim dim)
{
	return is_symbol(dim) ? get_symbol(symbols, dim)->origin : (Operation){ .kind = UNKNOWN };
}

static inline Bounds make_bounds_from_min(int64_t min)
{
	return (Bounds){ min, min >= 0 && min < INT32_MAX ? INT32_MAX : INT64_MAX };
}

/* The same operation on the same operands gives the same atom. */
Dim intern_atom(Symbols *symbols, OperationKind kind, Dim a, Dim b);
Dim intern_polynomial(Symbols *symbols, const Polynomial *polynomial);
/* The inverse of intern_polynomial(). */
void expand_dim(const Symbols *symbols, Dim dim, Polynomial *polynomial);

Bounds dim_get_bounds(const Symbols *symbols, Dim dim);
/* Records bounds that are proved, and returns `dim`. */
Dim narrow_dim(Symbols *symbols, Dim dim, Bounds bounds);
