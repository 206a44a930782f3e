/* Shape queries, and the encoding of axes. */
#include "builder/axes.h"

Ints normalize_axes(Ints axes, int rank)
{
	int64_t *normalized = NEW_ARRAY(int64_t, axes.count);

	for (int i = 0; i < axes.count; i++) {
		normalized[i] = normalize_axis(axes.at[i], rank);
		if (ints_find((Ints){ normalized, i }, normalized[i]) >= 0)
			raise_error("axis %" PRId64 " is named twice", normalized[i]);
	}
	return (Ints){ normalized, axes.count };
}

Value *emit_with_axes(Builder *builder, Opcode op, Value *x, Ints axes, int input_since, Attrs attrs)
{
	Node node = { .attrs = attrs };

	if (has_opset(builder, input_since))
		return emit_op(builder, op, VALUES(x, emit_ints(builder, axes)), attrs);
	set_attr(&node, INTS_ATTR("axes", axes));
	return emit_op(builder, op, VALUES(x), node.attrs);
}

Value *emit_shape(Builder *builder, Value *x)
{
	return is_static(&x->type) ? emit_ints(builder, get_dims(&x->type)) : ONNX(builder, ONNX_SHAPE, x);
}

Value *emit_dims(Builder *builder, Value *x, Ints axes)
{
	int64_t *normalized = NEW_ARRAY(int64_t, axes.count);
	Type dims = {};

	for (int i = 0; i < axes.count; i++) {
		normalized[i] = normalize_axis(axes.at[i], get_rank(x));
		append_dim(&dims, x->type.dims[normalized[i]]);
	}
	if (is_static(&dims))
		return emit_ints(builder, get_dims(&dims));
	return emit_gather(builder, emit_shape(builder, x), emit_ints(builder, (Ints){ normalized, axes.count }), 0);
}

Value *emit_dim(Builder *builder, Value *x, int64_t axis)
{
	return emit_dims(builder, x, INTS(axis));
}

Value *emit_dim_product(Builder *builder, Value *x, int start, int stop)
{
	int64_t static_product = 1;
	Value *dynamic_product = nullptr;

	for (int axis = start; axis < stop; axis++) {
		if (get_dim(x, axis) >= 0)
			static_product = checked_mul(static_product, get_dim(x, axis));
		else
			dynamic_product = dynamic_product
			                          ? emit_mul(builder, dynamic_product, emit_dim(builder, x, axis))
			                          : emit_dim(builder, x, axis);
	}
	return dynamic_product
	               ? emit_mul(builder, dynamic_product, emit_int_scalar(builder, DTYPE_INT64, static_product))
	               : emit_ints(builder, INTS(static_product));
}

Value *emit_spliced_shape(Builder *builder, Value *x, int start, int stop, Value *dims)
{
	return CONCAT_VECTORS(builder, emit_dims(builder, x, ints_range(0, start)), dims,
	                      emit_dims(builder, x, ints_range(stop, get_rank(x))));
}

Value *emit_element_count(Builder *builder, Value *x)
{
	return is_static(&x->type) ? emit_int_scalar(builder, DTYPE_INT64, count_elements(&x->type))
	                           : ONNX(builder, ONNX_SIZE, x);
}

int get_length(const Value *vector)
{
	if (get_rank(vector) != 1)
		raise_error("expected a vector, but the value has type %s", format_type(&vector->type));
	if (get_dim(vector, 0) < 0)
		raise_error("the length of a list is known only at run time");
	if (get_dim(vector, 0) > MAX_LIST_LENGTH)
		raise_error("a list of %" PRId64 " numbers exceeds the limit of %d", get_dim(vector, 0),
		            MAX_LIST_LENGTH);
	return (int)get_dim(vector, 0);
}
