/*
 * In the shape input of Reshape, a 0 copies the input's dim and a -1 is the "inferred dim". They often let a constant
 * replace a computed shape, but ONNX and Paddle interpret them differently if the input is empty.
 */
#include "builder/control.h"

static bool try_get_shape_dims(const Value *shape, Ints *dims)
{
	if (!shape->elements)
		return try_get_ints(shape, dims);
	*dims = (Ints){ shape->elements, get_length(shape) };
	return true;
}

static bool is_dim_unchanged(const Value *x, Ints dims, int axis)
{
	return axis < x->type.rank && dims.at[axis] == x->type.dims[axis];
}

/* Whether each of `dims` can be 0 only if the dim of `x` on that axis is 0, so that copying it is correct. */
static bool is_zero_unambiguous(const Builder *builder, const Value *x, Ints dims)
{
	for (int axis = 0; axis < dims.count; axis++)
		if (!dim_zero_implies(builder->model->symbols, dims.at[axis],
		                      axis < x->type.rank ? x->type.dims[axis] : 1) &&
		    dims.at[axis] != -1)
			return false;
	return true;
}

/* An equivalent constant shape, or nullptr. A -1 is ambiguous if another dim can be 0. */
static Value *try_emit_constant_shape(Builder *builder, const Value *x, Ints dims)
{
	int64_t *entries = NEW_ARRAY(int64_t, dims.count);
	int inferred_count = 0;
	bool can_be_empty = false;

	for (int axis = 0; axis < dims.count; axis++) {
		Dim dim = dims.at[axis];

		if (is_symbol(dim) && is_dim_unchanged(x, dims, axis)) {
			can_be_empty |= dim_get_min(builder->model->symbols, dim) < 1;
		} else if (dim > 0) {
			entries[axis] = dim;
		} else if (dim == -1 || (is_symbol(dim) && dim_get_min(builder->model->symbols, dim) >= 0)) {
			entries[axis] = -1;
			inferred_count++;
		} else {
			return nullptr;
		}
	}
	/* A -1 that is already in `dims` adds no ambiguity. */
	if (inferred_count > 1 || (inferred_count && can_be_empty && ints_find(dims, -1) < 0))
		return nullptr;
	return emit_ints(builder, (Ints){ entries, dims.count });
}

/* Whether `shape` is [0, -1]. Unlike a Reshape to that shape, emit_flatten() is defined for an empty batch. */
static bool is_flatten_shape(const Value *shape)
{
	Ints dims;

	return try_get_ints(shape, &dims) && ints_equal(dims, INTS(0, -1));
}

static Value *emit_flatten(Builder *builder, Value *x)
{
	if (x->type.rank == 1)
		return emit_unsqueeze(builder, x, INTS(1));
	return x->type.rank == 2 ? x : emit_op(builder, ONNX_FLATTEN, VALUES(x), ATTRS(INT_ATTR("axis", 1)));
}

static Value *emit_reshape_node(Builder *builder, Value *x, Value *shape, bool allow_zero)
{
	if (!allow_zero && x->type.rank > 0 && is_flatten_shape(shape))
		return emit_flatten(builder, x);

	Value *reshaped = emit_op(builder, ONNX_RESHAPE, VALUES(x, shape),
	                          allow_zero ? ATTRS(INT_ATTR("allowzero", 1)) : NO_ATTRS);

	return x->type.rank != UNKNOWN_RANK && is_same_type(&reshaped->type, &x->type) ? x : reshaped;
}

/* Before opset 14 a 0 always copies a dim, so `x` is first made empty on the axes where the result is empty. */
static Value *emit_reshape_without_allowzero(Builder *builder, Value *x, Value *shape)
{
	Value *column = emit_unsqueeze(builder, emit_reshape_to_vector(builder, x), ints_range(1, get_length(shape)));
	Value *is_nonempty = emit_cast(builder, emit_cast(builder, shape, DTYPE_BOOL), DTYPE_INT64);

	return emit_reshape_node(builder, emit_expand(builder, column, is_nonempty), shape, false);
}

/* Computes the -1 in `dims` by cancelling symbols. nullptr unless each symbol in `dims` is also a dim of `x`. */
static Value *try_emit_inferred_dim(Builder *builder, Value *x, Ints dims)
{
	Type uncancelled = x->type;
	Value *inferred_dim = emit_ints(builder, INTS(1));
	int64_t static_product = 1, divisor = 1;

	for (int axis = 0; axis < dims.count; axis++) {
		int matching_axis = is_symbol(dims.at[axis]) ? ints_find(get_dims(&uncancelled), dims.at[axis]) : -1;

		if (matching_axis >= 0)
			uncancelled.dims[matching_axis] = 1;
		else if (dims.at[axis] > 0)
			divisor = checked_mul(divisor, dims.at[axis]);
		else if (dims.at[axis] != -1)
			return nullptr;
	}
	for (int axis = 0; axis < uncancelled.rank; axis++) {
		if (uncancelled.dims[axis] >= 0)
			static_product = checked_mul(static_product, uncancelled.dims[axis]);
		else
			inferred_dim = inferred_dim->constant
			                       ? emit_dim(builder, x, axis)
			                       : emit_mul(builder, inferred_dim, emit_dim(builder, x, axis));
	}
	if (static_product % divisor == 0)
		return emit_mul(builder, inferred_dim, emit_int_scalar(builder, DTYPE_INT64, static_product / divisor));
	return emit_div(builder, emit_mul(builder, inferred_dim, emit_int_scalar(builder, DTYPE_INT64, static_product)),
	                emit_int_scalar(builder, DTYPE_INT64, divisor));
}

/* Replaces the -1 in `shape` with its value if possible, because it is undefined if another dim is 0. */
static Value *resolve_inferred_dim(Builder *builder, Value *x, Value *shape)
{
	Symbols *symbols = builder->model->symbols;
	Ints dims;

	if (x->type.rank == UNKNOWN_RANK || !try_get_shape_dims(shape, &dims) || ints_find(dims, -1) < 0)
		return shape;

	Dim other_dims_product = dim_mul(symbols, dim_product(symbols, dims), -1);
	Dim element_count = dim_product(symbols, get_dims(&x->type));

	if (!is_symbol(other_dims_product))
		return shape;

	Dim dim = dim_div(symbols, element_count, other_dims_product);
	int axis = ints_find(dims, -1);
	Value *inferred_dim = dim >= 1 && dim_mul(symbols, dim, other_dims_product) == element_count
	                              ? emit_ints(builder, INTS(dim))
	                              : nullptr;

	if (!inferred_dim && dim_get_min(symbols, other_dims_product) < 1)
		inferred_dim = try_emit_inferred_dim(builder, x, dims);
	if (!inferred_dim)
		return shape;
	return CONCAT_VECTORS(builder, emit_gather_vector(builder, shape, ints_range(0, axis)), inferred_dim,
	                      emit_gather_vector(builder, shape, ints_range(axis + 1, dims.count)));
}

Value *emit_reshape(Builder *builder, Value *x, Value *shape)
{
	Ints dims = NO_INTS;

	shape = resolve_inferred_dim(builder, x, shape);
	if (try_get_ints(shape, &dims) && ints_find(dims, 0) >= 0) {
		Type empty = make_type(get_dtype(x), dims);

		if (count_elements(&x->type) > 0 || !is_static(&empty))
			raise_error("%s can't be reshaped to %s", format_type(&x->type), format_type(&empty));
		return intern_constant(builder, tensor_new(&empty));
	}
	if (try_get_shape_dims(shape, &dims)) {
		Value *constant_shape = shape->constant ? shape : try_emit_constant_shape(builder, x, dims);

		if (constant_shape || is_zero_unambiguous(builder, x, dims))
			return emit_reshape_node(builder, x, constant_shape ? constant_shape : shape, false);
	}
	if (has_opset(builder, 14) || get_dim(shape, 0) < 0 || ints_find(dims, -1) >= 0)
		return emit_reshape_node(builder, x, shape, has_opset(builder, 14));

	Value *reshaped = emit_reshape_without_allowzero(builder, x, shape);

	return dims.count && is_never_negative(builder, shape) ? assume_dims(builder, reshaped, dims) : reshaped;
}

Value *emit_onnx_reshape(Builder *builder, Value *x, Value *shape)
{
	Ints dims;

	if (shape->constant || !try_get_shape_dims(shape, &dims))
		return emit_reshape_node(builder, x, shape, false);

	int64_t *resolved_dims = arena_memdup(dims.at, dims.count * sizeof *resolved_dims);

	for (int axis = 0; axis < dims.count && axis < x->type.rank; axis++)
		if (resolved_dims[axis] == 0)
			resolved_dims[axis] = x->type.dims[axis];

	Value *constant_shape = try_emit_constant_shape(builder, x, (Ints){ resolved_dims, dims.count });

	return emit_reshape_node(builder, x, constant_shape ? constant_shape : shape, false);
}

/* The value of the -1 in `shape`, computed from the nonzero dims. It is 0 if `x` has more zero dims than `shape`. */
static Value *emit_dynamic_inferred_dim(Builder *builder, Value *x, Value *shape)
{
	Value *zero = emit_int_scalar(builder, DTYPE_INT64, 0), *one = emit_int_scalar(builder, DTYPE_INT64, 1);
	Value *products[2], *zero_counts[2];
	Value *shapes[] = { emit_shape(builder, x), shape };

	for (int i = 0; i < 2; i++) {
		products[i] = emit_reduce(builder, ONNX_REDUCE_PROD, emit_max(builder, shapes[i], one), INTS(0), false);
		zero_counts[i] = emit_reduce(builder, ONNX_REDUCE_SUM,
		                             emit_cast(builder, emit_equal(builder, shapes[i], zero), DTYPE_INT64),
		                             INTS(0), false);
	}
	return emit_where(builder, emit_greater(builder, zero_counts[0], zero_counts[1]), zero,
	                  emit_div(builder, products[0], products[1]));
}

/* Replaces each 0 in `shape` at run time with the dim of `x`, unless `x` is empty. */
static Value *resolve_zeros_dynamically(Builder *builder, Value *x, Value *shape)
{
	int rank = get_length(shape);
	Value *input_dims = CONCAT_VECTORS(builder, emit_dims(builder, x, ints_range(0, min_int(rank, get_rank(x)))),
	                                   emit_ints(builder, ints_repeat(0, (int)max_int(rank - get_rank(x), 0))));
	Value *is_copied = emit_and(builder, emit_equal_scalar(builder, shape, 0),
	                            emit_cast(builder, emit_element_count(builder, x), DTYPE_BOOL));

	return emit_where(builder, is_copied, input_dims, shape);
}

static Value *resolve_inferred_dim_dynamically(Builder *builder, Value *x, Value *shape)
{
	return is_never_negative(builder, shape)
	               ? shape
	               : emit_replace_negative(builder, shape, emit_dynamic_inferred_dim(builder, x, shape));
}

/* The axes of `x` that can be empty while `dim` is not 0. */
static Ints find_independently_empty_axes(const Builder *builder, const Value *x, Dim dim)
{
	Ints axes = NO_INTS;

	for (int axis = 0; axis < get_rank(x); axis++)
		if (!dim_zero_implies(builder->model->symbols, get_dim(x, axis), dim))
			axes = ints_concat(axes, INTS(axis));
	return axes;
}

/* Whether Paddle agrees with ONNX, where a 0 always copies, on the shape entry `dim` at `axis`. */
static bool can_always_copy(const Builder *builder, const Value *x, Dim dim, int axis)
{
	Symbols *symbols = builder->model->symbols;
	Dim input_dim = axis < get_rank(x) ? get_dim(x, axis) : 1;

	return dim == -1 || dim_zero_implies(symbols, dim, input_dim) ||
	       !find_independently_empty_axes(builder, x, input_dim).count;
}

/* The value of a 0 at `axis`: the dim of `x`, or 0 if `x` is empty. Shape inference can propagate this product. */
static Value *emit_copied_dim(Builder *builder, Value *x, int axis)
{
	Value *dim = axis < get_rank(x) ? emit_dim(builder, x, axis) : emit_ints(builder, INTS(0));
	Ints other_axes = find_independently_empty_axes(builder, x, axis < get_rank(x) ? get_dim(x, axis) : 0);

	for (int i = 0; i < other_axes.count; i++)
		dim = emit_mul(builder, dim,
		               emit_min(builder, emit_dim(builder, x, other_axes.at[i]), emit_ints(builder, INTS(1))));
	return dim;
}

static Value *resolve_zeros(Builder *builder, Value *x, Value *shape, Ints dims)
{
	Values parts = values_new(dims.count);

	for (int axis = 0; axis < dims.count; axis++)
		parts.at[axis] = dims.at[axis] ? emit_gather_vector(builder, shape, INTS(axis))
		                               : emit_copied_dim(builder, x, axis);
	return parts.count ? emit_concat(builder, parts, 0) : shape;
}

/* If `x` is empty, makes each axis that a 0 copies empty too. Without allowzero, this needs the fewest nodes. */
static Value *emit_empty_copied_axes(Builder *builder, Value *x, Ints dims)
{
	Value *original = x;

	for (int axis = 0; axis < dims.count; axis++)
		if (!can_always_copy(builder, original, dims.at[axis], axis))
			x = emit_slice(builder, x, INTS(axis), emit_ints(builder, INTS(0)),
			               emit_copied_dim(builder, original, axis), nullptr);
	return x;
}

/* For a shape with an entry that Paddle and ONNX may interpret differently. */
static Value *emit_empty_safe_reshape(Builder *builder, Value *x, Value *shape, Ints dims, bool may_have_dynamic_zero)
{
	int64_t *static_dims = NEW_ARRAY(int64_t, dims.count);
	Ints trailing_dims = ints_slice(dims, (int)min_int(get_rank(x), dims.count), dims.count);

	if (!has_opset(builder, 14) && shape->constant && ints_find(dims, -1) < 0 && ints_find(trailing_dims, 0) < 0 &&
	    ints_find(get_dims(&x->type), 0) < 0)
		return emit_onnx_reshape(builder, emit_empty_copied_axes(builder, x, dims), shape);
	for (int axis = 0; axis < dims.count; axis++)
		static_dims[axis] = dims.at[axis] > 0 ? dims.at[axis] : -1;
	shape = may_have_dynamic_zero ? resolve_zeros_dynamically(builder, x, shape)
	                              : resolve_zeros(builder, x, shape, dims);
	return assume_dims(builder, emit_reshape(builder, x, resolve_inferred_dim_dynamically(builder, x, shape)),
	                   (Ints){ static_dims, dims.count });
}

static Value *emit_symbolic_paddle_reshape(Builder *builder, Value *x, Value *shape, Ints dims)
{
	Symbols *symbols = builder->model->symbols;
	Dim count = dim_product(symbols, get_dims(&x->type));
	bool has_zero = ints_find(dims, 0) >= 0, has_inferred_dim = ints_find(dims, -1) >= 0;
	bool may_have_dynamic_zero = false, may_be_ambiguous = false, always_copies = count != 0;

	for (int axis = 0; axis < dims.count; axis++) {
		Dim dim = dims.at[axis];

		may_have_dynamic_zero |= is_symbol(dim) && !dim_zero_implies(symbols, dim, count);
		may_be_ambiguous |=
		        has_inferred_dim && dim_is_data_dependent(symbols, dim) && dim_get_min(symbols, dim) < 1;
		always_copies &= can_always_copy(builder, x, dim, axis);
	}
	if (!has_zero && !may_have_dynamic_zero && !may_be_ambiguous)
		return emit_reshape(builder, x, shape);
	/* Once the zeros are resolved, emit_reshape() can resolve the -1. */
	if (always_copies && has_inferred_dim && !may_have_dynamic_zero && !may_be_ambiguous &&
	    !is_flatten_shape(shape))
		return emit_reshape(builder, x, resolve_zeros(builder, x, shape, dims));
	if (always_copies && (dim_get_min(symbols, count) > 0 || !dim_is_data_dependent(symbols, count)))
		return emit_onnx_reshape(builder, x, shape);
	return emit_empty_safe_reshape(builder, x, shape, dims, may_have_dynamic_zero);
}

Value *emit_paddle_reshape(Builder *builder, Value *x, Value *shape)
{
	Ints dims;

	if (try_get_ints(shape, &dims) && ints_find(dims, 0) < 0)
		return emit_reshape(builder, x, shape);
	if (!get_possible_ranks(builder, x) || get_dim(shape, 0) < 0 || !get_rank(x))
		return emit_onnx_reshape(builder, x, shape);
	shape = resolve_inferred_dim(builder, x, shape);
	if (!try_get_shape_dims(shape, &dims))
		return emit_reshape(
		        builder, x,
		        resolve_inferred_dim_dynamically(builder, x, resolve_zeros_dynamically(builder, x, shape)));
	return emit_symbolic_paddle_reshape(builder, x, shape, dims);
}
