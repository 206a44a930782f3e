/* Small polynomials with integer coefficients: the normal form behind onnx/symbolic/dims.h. */
#pragma once

#include "base/base.h"

constexpr int MAX_DEGREE = 6;
constexpr int MAX_TERMS = 16;

typedef struct {
	int64_t coefficient;
	uint32_t factors[MAX_DEGREE]; /* the indices of the variables in descending order, then zeros */
} Term;

typedef struct {
	int count;
	Term terms[MAX_TERMS]; /* nonzero, in descending order of their factors, so a constant is last */
} Polynomial;

void polynomial_set(Polynomial *polynomial, Term term);
/* These return false, and leave `sum` undefined, if it exceeds MAX_TERMS, MAX_DEGREE or int64. */
bool polynomial_add_term(Polynomial *sum, Term term);
bool polynomial_add_product(Polynomial *sum, const Polynomial *a, const Polynomial *b);
/* False unless `b` divides `a` for all values of the variables. */
bool polynomial_divide(const Polynomial *a, const Polynomial *b, Polynomial *quotient);

static inline bool is_constant_term(const Term *term)
{
	return !term->factors[0];
}

/* Whether `term` is a single variable with coefficient 1. */
static inline bool is_variable_term(const Term *term)
{
	return term->coefficient == 1 && term->factors[0] && !term->factors[1];
}
