#include "onnx/symbolic/polynomial.h"

static int compare_factors(const Term *a, const Term *b)
{
	for (int i = 0; i < MAX_DEGREE; i++)
		if (a->factors[i] != b->factors[i])
			return a->factors[i] > b->factors[i] ? 1 : -1;
	return 0;
}

static uint32_t get_factor(const Term *term, int index)
{
	return index < MAX_DEGREE ? term->factors[index] : 0;
}

static bool multiply_terms(const Term *a, const Term *b, Term *product)
{
	int from_a = 0, from_b = 0;

	for (int i = 0; i < MAX_DEGREE; i++)
		product->factors[i] =
		        a->factors[from_a] >= b->factors[from_b] ? a->factors[from_a++] : b->factors[from_b++];
	return !get_factor(a, from_a) && !get_factor(b, from_b) &&
	       !ckd_mul(&product->coefficient, a->coefficient, b->coefficient);
}

static bool divide_terms(const Term *a, const Term *b, Term *quotient)
{
	int cancelled = 0, factor_count = 0;

	if (a->coefficient == INT64_MIN || a->coefficient % b->coefficient)
		return false;
	*quotient = (Term){ .coefficient = a->coefficient / b->coefficient };
	for (int i = 0; get_factor(a, i); i++)
		if (a->factors[i] == b->factors[cancelled])
			cancelled++;
		else
			quotient->factors[factor_count++] = a->factors[i];
	return !get_factor(b, cancelled);
}

void polynomial_set(Polynomial *polynomial, Term term)
{
	polynomial->count = term.coefficient != 0;
	polynomial->terms[0] = term;
}

bool polynomial_add_term(Polynomial *sum, Term term)
{
	Term *slot = sum->terms, *end = sum->terms + sum->count;

	while (slot < end && compare_factors(slot, &term) > 0)
		slot++;
	if (slot < end && compare_factors(slot, &term) == 0) {
		if (ckd_add(&slot->coefficient, slot->coefficient, term.coefficient))
			return false;
		if (!slot->coefficient) {
			memmove(slot, slot + 1, (size_t)(end - slot - 1) * sizeof *slot);
			sum->count--;
		}
	} else if (term.coefficient) {
		if (sum->count == MAX_TERMS)
			return false;
		memmove(slot + 1, slot, (size_t)(end - slot) * sizeof *slot);
		*slot = term;
		sum->count++;
	}
	return true;
}

static bool add_multiple(Polynomial *sum, const Polynomial *polynomial, const Term *multiplier)
{
	Term product;

	for (int i = 0; i < polynomial->count; i++)
		if (!multiply_terms(&polynomial->terms[i], multiplier, &product) || !polynomial_add_term(sum, product))
			return false;
	return true;
}

bool polynomial_add_product(Polynomial *sum, const Polynomial *a, const Polynomial *b)
{
	for (int i = 0; i < b->count; i++)
		if (!add_multiple(sum, a, &b->terms[i]))
			return false;
	return true;
}

/* Long division. Each step adds a smaller term to the quotient, so there are at most MAX_TERMS steps. */
bool polynomial_divide(const Polynomial *a, const Polynomial *b, Polynomial *quotient)
{
	Polynomial remainder = *a;
	Term step;

	quotient->count = 0;
	if (!b->count)
		return false;
	while (remainder.count) {
		if (!divide_terms(remainder.terms, b->terms, &step) || !polynomial_add_term(quotient, step))
			return false;
		step.coefficient = -step.coefficient;
		if (!add_multiple(&remainder, b, &step))
			return false;
	}
	return true;
}
