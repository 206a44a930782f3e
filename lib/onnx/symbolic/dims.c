/* Arithmetic and comparisons on Dims. */
#include "onnx/symbolic/symbols.h"

/* Sets `result` to a + b * c. Returns false if that exceeds the limits of a Polynomial. */
static bool multiply_add(const Symbols *symbols, Dim a, Dim b, Dim c, Polynomial *result)
{
	Polynomial left, right;

	expand_dim(symbols, a, result);
	expand_dim(symbols, b, &left);
	expand_dim(symbols, c, &right);
	return polynomial_add_product(result, &left, &right);
}

Dim dim_add(Symbols *symbols, Dim a, Dim b)
{
	Polynomial sum;
	int64_t number;

	if (!a || !b)
		return a ? a : b;
	if (!is_symbol(a) && !is_symbol(b) && !ckd_add(&number, a, b))
		return dim_from_int(symbols, number);
	Dim dim = multiply_add(symbols, a, b, 1, &sum) ? intern_polynomial(symbols, &sum)
	                                               : intern_atom(symbols, SUM, a, b);

	return narrow_dim(symbols, dim, bounds_add(dim_get_bounds(symbols, a), dim_get_bounds(symbols, b)));
}

Dim dim_mul(Symbols *symbols, Dim a, Dim b)
{
	Polynomial product;
	int64_t number;

	if (a == 1 || b == 1)
		return a == 1 ? b : a;
	if (!is_symbol(a) && !is_symbol(b) && !ckd_mul(&number, a, b))
		return dim_from_int(symbols, number);
	Dim dim = multiply_add(symbols, 0, a, b, &product) ? intern_polynomial(symbols, &product)
	                                                   : intern_atom(symbols, PRODUCT, a, b);

	return narrow_dim(symbols, dim, bounds_mul(dim_get_bounds(symbols, a), dim_get_bounds(symbols, b)));
}

Dim dim_sub(Symbols *symbols, Dim a, Dim b)
{
	return dim_add(symbols, a, dim_mul(symbols, b, -1));
}

Dim dim_product(Symbols *symbols, Ints dims)
{
	Dim product = 1;

	for (int i = 0; i < dims.count; i++)
		product = dim_mul(symbols, product, dims.at[i]);
	return product;
}

static int64_t compute_gcd(int64_t a, int64_t b)
{
	return b ? compute_gcd(b, a % b) : a;
}

/*
 * Subtracts the multiples of `*divisor` from `*dividend`, and returns their quotient. The remaining fraction is in
 * lowest terms, with coefficients in [0, *divisor).
 */
static Dim reduce_fraction(Symbols *symbols, Dim *dividend, int64_t *divisor)
{
	Polynomial expanded, quotient = {}, remainder = {};
	int64_t common = *divisor;

	expand_dim(symbols, *dividend, &expanded);
	for (Term *term = expanded.terms; term < expanded.terms + expanded.count; term++) {
		Term part = *term;

		part.coefficient = floor_divide(term->coefficient, *divisor);
		polynomial_add_term(&quotient, part);
		term->coefficient %= *divisor;
		term->coefficient += term->coefficient < 0 ? *divisor : 0;
		if (!is_constant_term(term))
			common = compute_gcd(common, term->coefficient);
	}
	for (Term *term = expanded.terms; term < expanded.terms + expanded.count; term++) {
		term->coefficient /= common;
		polynomial_add_term(&remainder, *term);
	}
	*dividend = intern_polynomial(symbols, &remainder);
	*divisor /= common;
	return intern_polynomial(symbols, &quotient);
}

/* (x / m + y) / k -> (x + m * y) / (m * k), for floor divisions. */
static bool merge_divisions(Symbols *symbols, Dim *dividend, int64_t *divisor)
{
	Polynomial expanded;
	int64_t merged;

	expand_dim(symbols, *dividend, &expanded);
	for (const Term *term = expanded.terms; term < expanded.terms + expanded.count; term++) {
		Operation inner = symbols->all[term->factors[0]].origin;

		if (!is_variable_term(term) || inner.kind != QUOTIENT || inner.b <= 0 ||
		    ckd_mul(&merged, inner.b, *divisor))
			continue;
		Dim others = dim_sub(symbols, *dividend, INT64_MIN + term->factors[0]);

		*dividend = dim_add(symbols, inner.a, dim_mul(symbols, others, inner.b));
		*divisor = merged;
		return true;
	}
	return false;
}

/* The quotient is a constant if its bounds are equal, as for (x mod b) / b. */
static Dim make_quotient_atom(Symbols *symbols, Dim a, Dim b)
{
	Bounds bounds = bounds_div(dim_get_bounds(symbols, a), dim_get_bounds(symbols, b));

	if (bounds.min == bounds.max)
		return dim_from_int(symbols, bounds.min);
	return narrow_dim(symbols, intern_atom(symbols, QUOTIENT, a, b), bounds);
}

static Dim divide_by_constant(Symbols *symbols, Dim a, int64_t divisor)
{
	Dim quotient = reduce_fraction(symbols, &a, &divisor);

	for (int depth = 0; depth < MAX_PROOF_DEPTH && merge_divisions(symbols, &a, &divisor); depth++)
		quotient = dim_add(symbols, quotient, reduce_fraction(symbols, &a, &divisor));
	return dim_add(symbols, quotient, make_quotient_atom(symbols, a, divisor));
}

Dim dim_div(Symbols *symbols, Dim a, Dim b)
{
	Polynomial dividend, divisor, exact;
	Dim dim;

	if (b == 0)
		raise_error("a dim is divided by zero");
	if (b == 1)
		return a;
	if (!is_symbol(a) && !is_symbol(b))
		return dim_from_int(symbols, floor_divide(a, b));
	expand_dim(symbols, a, &dividend);
	expand_dim(symbols, b, &divisor);
	if (polynomial_divide(&dividend, &divisor, &exact))
		dim = intern_polynomial(symbols, &exact);
	else
		dim = b > 0 ? divide_by_constant(symbols, a, b) : make_quotient_atom(symbols, a, b);
	/* The quotient's symbol may also be used elsewhere, in runs where the divisor is zero. */
	if (dim_get_min(symbols, b) < 1)
		return dim;
	return narrow_dim(symbols, dim, bounds_div(dim_get_bounds(symbols, a), dim_get_bounds(symbols, b)));
}

Dim dim_mod(Symbols *symbols, Dim a, Dim b)
{
	Dim remainder = dim_sub(symbols, a, dim_mul(symbols, b, dim_div(symbols, a, b)));
	Bounds divisor = dim_get_bounds(symbols, b);

	return divisor.min > 0 ? narrow_dim(symbols, remainder, (Bounds){ 0, divisor.max - (divisor.max < INT64_MAX) })
	                       : remainder;
}

/* Whether `result` is `operand`, or is computed from it by at most `depth` operations of `kind`. */
static bool is_computed_from(const Symbols *symbols, Dim result, OperationKind kind, Dim operand, int depth)
{
	Operation origin = get_origin(symbols, result);

	if (result == operand)
		return true;
	return depth > 0 && origin.kind == kind &&
	       (is_computed_from(symbols, origin.a, kind, operand, depth - 1) ||
	        is_computed_from(symbols, origin.b, kind, operand, depth - 1));
}

bool dim_is_at_most(Symbols *symbols, Dim a, Dim b)
{
	int64_t max = dim_get_max(symbols, a), min = dim_get_min(symbols, b), first, second;

	if (dim_try_get_int(symbols, a, &first) && dim_try_get_int(symbols, b, &second))
		return first <= second;
	return (max <= min && max != INT64_MAX && min != INT64_MIN) ||
	       is_computed_from(symbols, a, MINIMUM, b, MAX_PROOF_DEPTH) ||
	       is_computed_from(symbols, b, MAXIMUM, a, MAX_PROOF_DEPTH) ||
	       dim_get_min(symbols, dim_sub(symbols, b, a)) >= 0;
}

static bool prove_zero_implies(const Symbols *symbols, Dim a, Dim b, int depth);

/*
 * atom = 0 implies b = 0 if `atom` is a factor of `b`, if each operand of `atom` implies it, or if `atom` implies that
 * an operand of a minimum or a broadcast that is a factor of `b` is zero.
 */
static bool prove_zero_atom_implies(const Symbols *symbols, Dim atom, Dim b, int depth)
{
	Polynomial conclusion, factor, quotient;
	Operation origin = get_origin(symbols, atom);

	expand_dim(symbols, b, &conclusion);
	expand_dim(symbols, atom, &factor);
	if (dim_get_min(symbols, atom) > 0 || polynomial_divide(&conclusion, &factor, &quotient))
		return true;
	if (depth && (origin.kind == MINIMUM || origin.kind == BROADCAST) &&
	    prove_zero_implies(symbols, origin.a, b, depth - 1) && prove_zero_implies(symbols, origin.b, b, depth - 1))
		return true;
	for (int i = 0; depth && conclusion.count == 1 && i < MAX_DEGREE && conclusion.terms->factors[i]; i++) {
		const Symbol *part = &symbols->all[conclusion.terms->factors[i]];

		if ((part->origin.kind == MINIMUM || part->origin.kind == BROADCAST) && part->bounds.min >= 0 &&
		    (prove_zero_implies(symbols, atom, part->origin.a, depth - 1) ||
		     prove_zero_implies(symbols, atom, part->origin.b, depth - 1)))
			return true;
	}
	return false;
}

static bool prove_zero_implies(const Symbols *symbols, Dim a, Dim b, int depth)
{
	Polynomial premise, conclusion, quotient;

	if (b == 0 || dim_get_min(symbols, a) > 0)
		return true;
	expand_dim(symbols, a, &premise);
	expand_dim(symbols, b, &conclusion);
	if (premise.count != 1)
		return polynomial_divide(&conclusion, &premise, &quotient);
	for (int i = 0; i < MAX_DEGREE && premise.terms->factors[i]; i++)
		if (!prove_zero_atom_implies(symbols, INT64_MIN + premise.terms->factors[i], b, depth))
			return false;
	return true;
}

bool dim_zero_implies(const Symbols *symbols, Dim a, Dim b)
{
	return prove_zero_implies(symbols, a, b, MAX_PROOF_DEPTH);
}

Dim dim_min(Symbols *symbols, Dim a, Dim b)
{
	Bounds x = dim_get_bounds(symbols, a), y = dim_get_bounds(symbols, b);

	if (dim_is_at_most(symbols, a, b))
		return a;
	if (dim_is_at_most(symbols, b, a))
		return b;
	return narrow_dim(symbols, intern_atom(symbols, MINIMUM, a, b),
	                  (Bounds){ min_int(x.min, y.min), min_int(x.max, y.max) });
}

Dim dim_max(Symbols *symbols, Dim a, Dim b)
{
	Bounds x = dim_get_bounds(symbols, a), y = dim_get_bounds(symbols, b);

	if (dim_is_at_most(symbols, a, b))
		return b;
	if (dim_is_at_most(symbols, b, a))
		return a;
	return narrow_dim(symbols, intern_atom(symbols, MAXIMUM, a, b),
	                  (Bounds){ max_int(x.min, y.min), max_int(x.max, y.max) });
}

/* Whether broadcast(a, b) = a, which holds if `b` is 1 whenever `a` is. */
static bool is_broadcast_result(const Symbols *symbols, Dim a, Dim b)
{
	Operation origin = get_origin(symbols, b);

	return b == 1 || a == 0 || dim_get_min(symbols, a) > 1 ||
	       is_computed_from(symbols, a, BROADCAST, b, MAX_PROOF_DEPTH) ||
	       (origin.kind == MINIMUM && origin.a == a && origin.b >= 1);
}

Dim dim_broadcast(Symbols *symbols, Dim a, Dim b)
{
	if (!is_symbol(b))
		return b == 1 ? a : b;
	if (is_broadcast_result(symbols, a, b))
		return a;
	if (is_broadcast_result(symbols, b, a))
		return b;
	return narrow_dim(symbols, intern_atom(symbols, BROADCAST, a, b),
	                  make_bounds_from_min(max_int(min_int(dim_get_min(symbols, a), dim_get_min(symbols, b)), 0)));
}
