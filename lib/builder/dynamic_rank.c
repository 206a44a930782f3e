/* Values whose rank is one of a small set, such as the result of squeezing an axis whose dim is dynamic. */
#include "builder/axes.h"
#include "builder/complex.h"
#include "builder/control.h"

constexpr int MAX_POSSIBLE_RANKS = 5; /* an op that reads the value is built once for each */

unsigned get_possible_ranks(Builder *builder, const Value *x)
{
	if (x->type.rank != UNKNOWN_RANK)
		return 1U << x->type.rank;
	return hmget(builder->rank_sets, is_complex(x) ? get_complex_parts(x)[0] : x).ranks;
}

static struct RankSet *get_rank_set(Builder *builder, const Value *x)
{
	if (hmgeti(builder->rank_sets, x) < 0)
		hmput(builder->rank_sets, x, ((struct RankSet){ .types = NEW_ARRAY(Type, MAX_RANK + 1) }));
	return &hmgetp(builder->rank_sets, x)->value;
}

void set_possible_ranks(Builder *builder, const Value *x, unsigned ranks)
{
	if (x->type.rank == UNKNOWN_RANK)
		get_rank_set(builder, x)->ranks = ranks;
}

unsigned join_ranks(unsigned ranks, unsigned other)
{
	return ranks && other && __builtin_popcountg(ranks | other) <= MAX_POSSIBLE_RANKS ? ranks | other : 0;
}

static Type get_type_at_rank(Builder *builder, const Value *x, int rank)
{
	const Type *types = hmget(builder->rank_sets, x).types;

	if (x->type.rank == rank)
		return x->type;
	return types && types[rank].rank == rank && types[rank].dtype ? types[rank]
	                                                              : make_type(get_dtype(x), ints_repeat(-1, rank));
}

void add_possible_type(Builder *builder, const Value *x, Type type)
{
	Type *types = get_rank_set(builder, x)->types;

	for (int axis = 0; axis < type.rank; axis++)
		if (type.dims[axis] < 0 || (types[type.rank].dtype && types[type.rank].dims[axis] != type.dims[axis]))
			type.dims[axis] = -1;
	types[type.rank] = type;
}

void copy_possible_types(Builder *builder, const Value *x, const Value *source)
{
	for (int rank = 0; rank <= MAX_RANK && x->type.rank == UNKNOWN_RANK; rank++)
		if (get_possible_ranks(builder, source) >> rank & 1)
			add_possible_type(builder, x, get_type_at_rank(builder, source, rank));
}

Value *emit_narrow_ranks(Builder *builder, Value *x, unsigned ranks)
{
	if (is_complex(x))
		return make_complex_value(emit_narrow_ranks(builder, get_complex_parts(x)[0], ranks),
		                          emit_narrow_ranks(builder, get_complex_parts(x)[1], ranks));
	if (ranks & (ranks - 1)) {
		Value *narrowed = emit_private_copy(builder, x);

		set_possible_ranks(builder, narrowed, ranks);
		copy_possible_types(builder, narrowed, x);
		return narrowed;
	}

	struct SqueezeOrigin origin = hmget(builder->squeezes, x);

	/* The user of a squeeze usually accepts only the lowest rank, which needs no If. */
	if (origin.x && ranks == 1U << (get_rank(origin.x) - origin.axes.count))
		return emit_squeeze(builder, origin.x, origin.axes);
	if (ranks == 1)
		return emit_reshape_to_scalar(builder, x);

	Type type = get_type_at_rank(builder, x, __builtin_ctzg(ranks));
	Value *shape = emit_reshape(builder, emit_shape(builder, x), emit_ints(builder, INTS(type.rank)));

	return assume_dims(builder, emit_onnx_reshape(builder, x, shape), get_dims(&type));
}

Value *emit_has_rank(Builder *builder, Value *x, int rank)
{
	return emit_equal(builder, ONNX(builder, ONNX_SIZE, emit_shape(builder, get_real_part(x))),
	                  emit_int_scalar(builder, DTYPE_INT64, rank));
}

typedef struct {
	Value *x;
	int64_t axis;
} SqueezeArgs;

static Values emit_squeeze_branch(Builder *builder, void *context)
{
	const SqueezeArgs *args = context;
	Value *squeezed = emit_with_axes(builder, ONNX_SQUEEZE, args->x, INTS(args->axis), 13, NO_ATTRS);

	set_possible_ranks(builder, squeezed, get_possible_ranks(builder, args->x) >> 1);
	return copy_values(VALUES(squeezed));
}

static Values emit_identity_branch(Builder *, void *context)
{
	return copy_values(VALUES(((const SqueezeArgs *)context)->x));
}

Value *emit_dynamic_squeeze(Builder *builder, Value *x, Ints axes)
{
	Ints unit_axes = NO_INTS;

	for (int i = 0; i < axes.count; i++)
		if (get_dim(x, axes.at[i]) == 1)
			unit_axes = ints_concat(unit_axes, INTS(axes.at[i]));

	Value *result = emit_squeeze(builder, x, unit_axes);

	/* Iterate in reverse, so that removing an axis does not renumber the remaining ones. */
	for (int i = axes.count, preceding_unit_count = unit_axes.count; i-- > 0;) {
		if (get_dim(x, axes.at[i]) == 1) {
			preceding_unit_count--;
			continue;
		}

		Value *is_unit = emit_equal_scalar(builder, emit_dim(builder, x, axes.at[i]), 1);
		SqueezeArgs args = { result, axes.at[i] - preceding_unit_count };

		result = emit_if(builder, is_unit, emit_squeeze_branch, emit_identity_branch, &args).at[0];
	}
	if (result->type.rank == UNKNOWN_RANK)
		hmput(builder->squeezes, result, ((struct SqueezeOrigin){ x, axes }));
	return result;
}
