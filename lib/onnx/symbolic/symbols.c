/* The table of symbols behind onnx/symbolic/dims.h, and their bounds. */
#include "onnx/symbolic/symbols.h"

static Dim add_symbol(Symbols *symbols, Symbol symbol)
{
	arrput(symbols->all, symbol);
	return INT64_MIN + arrlen(symbols->all) - 1;
}

Symbols *symbols_new(void)
{
	Symbols *symbols = NEW(Symbols);

	add_symbol(symbols, (Symbol){});
	return symbols;
}

Dim dim_new_unknown(Symbols *symbols, int64_t min)
{
	return add_symbol(symbols, (Symbol){ .bounds = make_bounds_from_min(min) });
}

Dim dim_new_data_dependent(Symbols *symbols, int64_t min)
{
	return add_symbol(symbols, (Symbol){ .bounds = make_bounds_from_min(min), .is_data_dependent = true });
}

bool dim_is_data_dependent(const Symbols *symbols, Dim dim)
{
	return is_symbol(dim) && get_symbol(symbols, dim)->is_data_dependent;
}

static Dim intern_named_symbol(Symbols *symbols, NamedSymbol **map, const char *name)
{
	ptrdiff_t index = shgeti(*map, name);

	if (index >= 0)
		return (*map)[index].value;
	char *copy = copy_string(name, strlen(name));
	Dim dim = add_symbol(symbols, (Symbol){ .bounds = make_bounds_from_min(0), .name = copy });

	shput(*map, copy, dim);
	return dim;
}

bool is_unknown_dim_marker(const char *name)
{
	return is_same_string(name, "?") || is_same_string(name, "-1") || strcasecmp(name, "none") == 0 ||
	       strcasecmp(name, "null") == 0;
}

Dim dim_from_name(Symbols *symbols, const char *name)
{
	if (is_unknown_dim_marker(name))
		return dim_new_unknown(symbols, 0);
	return intern_named_symbol(symbols, &symbols->named_dims, name);
}

const char *dim_get_name(const Symbols *symbols, Dim dim)
{
	return is_symbol(dim) ? get_symbol(symbols, dim)->name : nullptr;
}

Dim intern_atom(Symbols *symbols, OperationKind kind, Dim a, Dim b)
{
	bool commutes = kind != QUOTIENT && kind != APPLICATION;
	Operation origin = { kind, commutes ? min_int(a, b) : a, commutes ? max_int(a, b) : b };
	ptrdiff_t index = hmgeti(symbols->atoms, origin);

	if (index >= 0)
		return symbols->atoms[index].value;
	bool is_data_dependent = dim_is_data_dependent(symbols, a) || dim_is_data_dependent(symbols, b);
	Dim dim = add_symbol(symbols,
	                     (Symbol){ .origin = origin, .bounds = UNBOUNDED, .is_data_dependent = is_data_dependent });

	hmput(symbols->atoms, origin, dim);
	return dim;
}

static bool has_data_dependent_factor(const Symbols *symbols, const Polynomial *polynomial)
{
	for (const Term *term = polynomial->terms; term < polynomial->terms + polynomial->count; term++)
		for (int i = 0; i < MAX_DEGREE; i++)
			if (symbols->all[term->factors[i]].is_data_dependent)
				return true;
	return false;
}

Dim intern_polynomial(Symbols *symbols, const Polynomial *polynomial)
{
	const Term *terms = polynomial->terms;
	size_t bytes = (size_t)polynomial->count * sizeof *terms;
	ptrdiff_t index;

	if (!polynomial->count)
		return 0;
	if (is_constant_term(terms) && !is_symbol(terms->coefficient))
		return terms->coefficient;
	if (polynomial->count == 1 && is_variable_term(terms))
		return INT64_MIN + terms->factors[0];
	size_t hash = stbds_hash_bytes((void *)terms, bytes, 0);

	for (; (index = hmgeti(symbols->polynomials, hash)) >= 0; hash++) {
		const Symbol *existing = get_symbol(symbols, symbols->polynomials[index].value);

		if (existing->term_count == polynomial->count && memcmp(existing->terms, terms, bytes) == 0)
			return symbols->polynomials[index].value;
	}
	Dim dim = add_symbol(symbols, (Symbol){ .origin.kind = POLYNOMIAL,
	                                        .bounds = UNBOUNDED,
	                                        .terms = arena_memdup(terms, bytes),
	                                        .term_count = polynomial->count,
	                                        .is_data_dependent = has_data_dependent_factor(symbols, polynomial) });

	hmput(symbols->polynomials, hash, dim);
	return dim;
}

void expand_dim(const Symbols *symbols, Dim dim, Polynomial *polynomial)
{
	const Symbol *symbol = is_symbol(dim) ? get_symbol(symbols, dim) : nullptr;

	if (symbol && symbol->terms) {
		polynomial->count = symbol->term_count;
		memcpy(polynomial->terms, symbol->terms, (size_t)symbol->term_count * sizeof(Term));
	} else {
		polynomial_set(polynomial,
		               symbol ? (Term){ 1, { get_symbol_index(dim) } } : (Term){ .coefficient = dim });
	}
}

Dim dim_from_int(Symbols *symbols, int64_t number)
{
	return is_symbol(number) ? intern_polynomial(symbols, &(Polynomial){ 1, { { .coefficient = number } } })
	                         : number;
}

bool dim_try_get_int(const Symbols *symbols, Dim dim, int64_t *number)
{
	const Term *terms = is_symbol(dim) ? get_symbol(symbols, dim)->terms : &(Term){ .coefficient = dim };

	if (!terms || !is_constant_term(terms))
		return false;
	*number = terms->coefficient;
	return true;
}

static Bounds get_term_bounds(const Symbols *symbols, const Term *term)
{
	Bounds bounds = { term->coefficient, term->coefficient };

	for (int i = 0; i < MAX_DEGREE && term->factors[i]; i++)
		bounds = bounds_mul(bounds, symbols->all[term->factors[i]].bounds);
	return bounds;
}

static Bounds get_sum_bounds(const Symbols *symbols, const Term *terms, int count)
{
	Bounds bounds = { 0, 0 };

	for (int i = 0; i < count; i++)
		bounds = bounds_add(bounds, get_term_bounds(symbols, &terms[i]));
	return bounds;
}

/* The bounds of a polynomial are recomputed on each call, since those of its atoms may have narrowed. */
Bounds dim_get_bounds(const Symbols *symbols, Dim dim)
{
	if (!is_symbol(dim))
		return (Bounds){ dim, dim };
	const Symbol *symbol = get_symbol(symbols, dim);

	if (!symbol->terms)
		return symbol->bounds;
	return bounds_intersect(symbol->bounds, get_sum_bounds(symbols, symbol->terms, symbol->term_count));
}

Dim narrow_dim(Symbols *symbols, Dim dim, Bounds bounds)
{
	if (is_symbol(dim))
		get_symbol(symbols, dim)->bounds = bounds_intersect(get_symbol(symbols, dim)->bounds, bounds);
	return dim;
}

int64_t dim_get_min(const Symbols *symbols, Dim dim)
{
	return dim_get_bounds(symbols, dim).min;
}

int64_t dim_get_max(const Symbols *symbols, Dim dim)
{
	return dim_get_bounds(symbols, dim).max;
}

/* The bound propagates from x + c to x, and from x / k to x. */
void dim_assume_min(Symbols *symbols, Dim dim, int64_t min)
{
	for (int depth = 0; depth <= MAX_PROOF_DEPTH && is_symbol(dim); depth++) {
		const Symbol *symbol = get_symbol(symbols, narrow_dim(symbols, dim, (Bounds){ min, INT64_MAX }));
		const Term *terms = symbol->terms;

		if (symbol->term_count == 2 && is_variable_term(terms) && is_constant_term(terms + 1) &&
		    !ckd_sub(&min, min, terms[1].coefficient))
			dim = INT64_MIN + terms->factors[0];
		else if (symbol->origin.kind == QUOTIENT && symbol->origin.b > 0 &&
		         !ckd_mul(&min, min, symbol->origin.b))
			dim = symbol->origin.a;
		else
			return;
	}
}

Dim dim_apply_opaque(Symbols *symbols, const char *function, Ints arguments, int64_t min)
{
	Dim dim = intern_named_symbol(symbols, &symbols->functions, function);

	for (int i = 0; i < arguments.count; i++)
		dim = intern_atom(symbols, APPLICATION, dim, arguments.at[i]);
	return narrow_dim(symbols, dim, make_bounds_from_min(min));
}
