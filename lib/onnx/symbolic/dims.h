/*
 * Symbolic arithmetic on Dims. Results are in a normal form, so that equivalent expressions give the same symbol: a * b
 * / b is a, and (n + 1) - 1 is n. A result that cannot be proved equal to an existing symbol gets a new one.
 */
#pragma once

#include "tensor/tensor.h"

typedef struct Symbols Symbols;

Symbols *symbols_new(void);
/* A new symbol with the lower bound `min`: 0 for a dim, INT64_MIN for any integer. A dim is assumed to fit int32. */
Dim dim_new_unknown(Symbols *symbols, int64_t min);
/* A new symbol that depends on tensor data, such as a count of boxes. So does every Dim computed from it. */
Dim dim_new_data_dependent(Symbols *symbols, int64_t min);
bool dim_is_data_dependent(const Symbols *symbols, Dim dim);
/* Whether `name` is a conventional marker of an unknown dim, such as "None" or "?". */
bool is_unknown_dim_marker(const char *name);
/* The symbol for the dim `name`. The same name gives the same symbol, unless it is such a marker. */
Dim dim_from_name(Symbols *symbols, const char *name);
/* nullptr unless the Dim came from dim_from_name(). */
const char *dim_get_name(const Symbols *symbols, Dim dim);
/* The result of an uninterpreted function: the same `function` and `arguments` give the same symbol. */
Dim dim_apply_opaque(Symbols *symbols, const char *function, Ints arguments, int64_t min);

/* The Dim for any `number`. A number in the range that encodes symbols, such as INT64_MIN, gets a constant symbol. */
Dim dim_from_int(Symbols *symbols, int64_t number);
/* The inverse: sets `number` and returns true if `dim` is a constant. */
bool dim_try_get_int(const Symbols *symbols, Dim dim, int64_t *number);

/* Proved bounds. INT64_MIN and INT64_MAX mean unbounded. */
int64_t dim_get_min(const Symbols *symbols, Dim dim);
int64_t dim_get_max(const Symbols *symbols, Dim dim);
/* Records a lower bound that holds in every successful run. */
void dim_assume_min(Symbols *symbols, Dim dim, int64_t min);
/* Whether it is proved that a <= b. */
bool dim_is_at_most(Symbols *symbols, Dim a, Dim b);
/* Whether it is proved that `b` is zero whenever `a` is. */
bool dim_zero_implies(const Symbols *symbols, Dim a, Dim b);

Dim dim_add(Symbols *symbols, Dim a, Dim b);
Dim dim_sub(Symbols *symbols, Dim a, Dim b);
Dim dim_mul(Symbols *symbols, Dim a, Dim b);
/* Rounds down. */
Dim dim_div(Symbols *symbols, Dim a, Dim b);
/* Has the sign of `b`. */
Dim dim_mod(Symbols *symbols, Dim a, Dim b);
Dim dim_min(Symbols *symbols, Dim a, Dim b);
Dim dim_max(Symbols *symbols, Dim a, Dim b);
/* The broadcast of two dims that are assumed to be compatible. */
Dim dim_broadcast(Symbols *symbols, Dim a, Dim b);
Dim dim_product(Symbols *symbols, Ints dims);
