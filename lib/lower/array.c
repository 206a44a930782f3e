#include "lower/array.h"

constexpr int MAX_FLAT_ITEMS = 32; /* a larger subtree is packed once, and all versions of the list share the result */

static int count_listed(const Array *array)
{
	return count_items(array->items.root);
}

static bool is_listed(const Array *array)
{
	return !array->parts[ARRAY_ELEMENTS];
}

static Values require_listed_items(const Array *array)
{
	if (!count_listed(array))
		raise_error("the array is empty");
	return list_items(array->items.root);
}

static int get_item_rank(const Array *array)
{
	if (array->item.rank == UNKNOWN_RANK)
		raise_error("the array is empty");
	return array->item.rank;
}

const Array *make_empty_array(DType dtype)
{
	return arena_memdup(&(Array){ .item = { .dtype = dtype, .rank = UNKNOWN_RANK } }, sizeof(Array));
}

const Array *make_packed_array(Value *const parts[ARRAY_PARTS], Type item)
{
	Array *array = NEW(Array);

	memcpy(array->parts, parts, sizeof array->parts);
	array->item = item;
	return array;
}

Type join_item_types(const Type *first, const Type *second)
{
	if (first->rank == UNKNOWN_RANK || second->rank == UNKNOWN_RANK)
		return first->rank == UNKNOWN_RANK ? *second : *first;
	if (first->dtype != second->dtype || first->rank != second->rank)
		raise_error("an array with a dynamic length or order holds both %s and %s", format_type(first),
		            format_type(second));

	Type joined = *first;

	for (int axis = 0; axis < first->rank; axis++)
		if (first->dims[axis] != second->dims[axis])
			joined.dims[axis] = -1;
	return joined;
}

static Value *emit_item_part(Builder *builder, Value *item, int part)
{
	int rank = get_rank(item);

	return part == ARRAY_ELEMENTS ? emit_reshape_to_vector(builder, item)
	       : part == ARRAY_COUNTS ? emit_dim_product(builder, item, 0, rank)
	                              : emit_shape(builder, item);
}

static const Array *pack_items(Builder *builder, Values items, Type item)
{
	Value *parts[ARRAY_PARTS];
	Values item_parts = values_new(items.count);

	for (int part = 0; part < ARRAY_PARTS; part++) {
		for (int i = 0; i < item_parts.count; i++) {
			item_parts.at[i] = emit_item_part(builder, items.at[i], part);
			item = join_item_types(&item, &items.at[i]->type);
		}
		parts[part] = item_parts.count ? emit_concat(builder, item_parts, 0)
		                               : emit_floats(builder, part == ARRAY_ELEMENTS ? item.dtype : DTYPE_INT64,
		                                             (Floats){});
	}
	return make_packed_array(parts, item);
}

static const Array *concat_packed(Builder *builder, const Array *first, const Array *second)
{
	Type item = join_item_types(&first->item, &second->item);
	Value *parts[ARRAY_PARTS];

	for (int part = 0; part < ARRAY_PARTS; part++)
		parts[part] = CONCAT_VECTORS(builder, first->parts[part], second->parts[part]);
	return make_packed_array(parts, item);
}

/* The nodes are added to the graph of the subtree, so that the cached result is in scope wherever the subtree is. */
static const Array *pack_tree(Builder *builder, ItemTree *tree)
{
	Graph *graph = builder->graph;

	if (tree->packed)
		return tree->packed;
	builder->graph = tree->graph;
	if (tree->count <= MAX_FLAT_ITEMS) {
		tree->packed = pack_items(builder, list_items(tree), (Type){ .rank = UNKNOWN_RANK });
	} else if (tree->children[0] && tree->children[1]) {
		const Array *first = pack_tree(builder, tree->children[0]);

		tree->packed = concat_packed(builder, first, pack_tree(builder, tree->children[1]));
	} else {
		tree->packed = pack_tree(builder, tree->children[!tree->children[0]]);
	}
	builder->graph = graph;
	return tree->packed;
}

const Array *pack_array(Builder *builder, const Array *array)
{
	if (!is_listed(array))
		return array;
	return count_listed(array) > MAX_FLAT_ITEMS ? pack_tree(builder, array->items.root)
	                                            : pack_items(builder, list_items(array->items.root), array->item);
}

static const Array *copy_with_items(const Array *array, ItemList items)
{
	return arena_memdup(&(Array){ .items = items, .item = array->item }, sizeof(Array));
}

const Array *fill_array_like(Builder *builder, const Array *array, double number)
{
	Array *filled = arena_memdup(array, sizeof *array);

	filled->items = (ItemList){};
	for (int i = 0; i < count_listed(array); i++)
		filled->items = append_item(builder, filled->items,
		                            emit_fill_like(builder, get_item(array->items.root, i), number));
	if (!is_listed(array))
		filled->parts[ARRAY_ELEMENTS] = emit_fill_like(builder, array->parts[ARRAY_ELEMENTS], number);
	return filled;
}

/* Whether the array is listed, and `index` is a constant below `end`. */
static bool is_listed_at(const Array *array, const Value *index, int end, int *constant_index)
{
	int64_t number;

	if (!is_listed(array) || !try_get_int(index, &number) || number < 0 || number >= end)
		return false;
	*constant_index = (int)number;
	return true;
}

Value *emit_array_length(Builder *builder, const Array *array)
{
	return is_listed(array) ? emit_ints(builder, INTS(count_listed(array)))
	                        : emit_dim(builder, array->parts[ARRAY_COUNTS], 0);
}

static Value *emit_vector_slice(Builder *builder, Value *vector, Value *start, Value *stop)
{
	return emit_slice(builder, vector, INTS(0), start ? start : emit_ints(builder, INTS(0)),
	                  stop ? stop : emit_ints(builder, INTS(INT64_MAX)), nullptr);
}

/* The offset of the item `index` in one of the parts. */
static Value *emit_part_offset(Builder *builder, const Array *array, int part, Value *index)
{
	if (part == ARRAY_COUNTS)
		return index;
	if (part == ARRAY_SHAPES)
		return emit_mul_scalar(builder, index, array->item.rank);
	return emit_reduce(builder, ONNX_REDUCE_SUM,
	                   emit_vector_slice(builder, array->parts[ARRAY_COUNTS], nullptr, index), INTS(0), true);
}

static Value *emit_part_slice(Builder *builder, const Array *array, int part, Value *start, Value *stop)
{
	return emit_vector_slice(builder, array->parts[part],
	                         start ? emit_part_offset(builder, array, part, start) : nullptr,
	                         stop ? emit_part_offset(builder, array, part, stop) : nullptr);
}

/* The shapes as a matrix, with a row for each item. */
static Value *emit_shape_matrix(Builder *builder, const Array *array)
{
	return emit_reshape(builder, array->parts[ARRAY_SHAPES], emit_ints(builder, INTS(-1, get_item_rank(array))));
}

/* The dims of one item at the axes from `start` on. */
static Value *emit_item_shape(Builder *builder, const Array *array, Value *index, int start)
{
	Values dims = values_new(get_item_rank(array) - start);

	for (int i = 0; i < dims.count; i++) {
		Dim dim = array->item.dims[start + i];

		dims.at[i] = dim >= 0 ? emit_ints(builder, INTS(dim))
		                      : emit_gather(builder, emit_item_dims(builder, array, start + i), index, 0);
	}
	return dims.count ? emit_concat(builder, dims, 0) : emit_ints(builder, NO_INTS);
}

Value *emit_item_dims(Builder *builder, const Array *array, int64_t axis)
{
	if (!is_listed(array))
		return emit_select(builder, emit_shape_matrix(builder, array), 1,
		                   normalize_axis(axis, get_item_rank(array)));

	Values dims = copy_values(require_listed_items(array));

	for (int i = 0; i < dims.count; i++)
		dims.at[i] = emit_dim(builder, dims.at[i], axis);
	return emit_concat(builder, dims, 0);
}

Value *read_array(Builder *builder, const Array *array, Value *index)
{
	int constant_index;

	if (is_listed_at(array, index, count_listed(array), &constant_index))
		return get_item(array->items.root, constant_index);
	if (is_listed(array) && index->constant)
		raise_error("an array of length %d has no item %" PRId64, count_listed(array),
		            tensor_get_int(index->constant, 0));
	array = pack_array(builder, array);

	Value *shape = emit_item_shape(builder, array, index, 0);
	Value *item = emit_reshape(
	        builder, emit_part_slice(builder, array, ARRAY_ELEMENTS, index, emit_add_scalar(builder, index, 1)),
	        shape);

	return assume_dims(builder, item, get_dims(&array->item));
}

const Array *write_array(Builder *builder, const Array *array, Value *index, Value *item)
{
	int constant_index;

	if (is_listed_at(array, index, count_listed(array) + 1, &constant_index))
		return copy_with_items(array, constant_index < count_listed(array)
		                                      ? replace_item(builder, array->items, constant_index, item)
		                                      : append_item(builder, array->items, item));

	Value *length = emit_array_length(builder, array), *parts[ARRAY_PARTS];
	const Array *packed = pack_array(builder, array);
	Array old = *packed;

	old.item = join_item_types(&packed->item, &item->type);
	old.parts[ARRAY_ELEMENTS] = emit_cast(builder, old.parts[ARRAY_ELEMENTS], get_dtype(item));
	for (int part = 0; part < ARRAY_PARTS; part++) {
		Value *item_part = emit_item_part(builder, item, part);

		if (index == length) {
			parts[part] = CONCAT_VECTORS(builder, old.parts[part], item_part);
			continue;
		}
		if (part != ARRAY_ELEMENTS) {
			Value *gap = emit_max(builder, emit_sub(builder, index, length), emit_ints(builder, INTS(0)));

			item_part = CONCAT_VECTORS(builder,
			                           emit_fill(builder, emit_part_offset(builder, &old, part, gap),
			                                     emit_int_scalar(builder, DTYPE_INT64, 0)),
			                           item_part);
		}
		parts[part] = CONCAT_VECTORS(
		        builder, emit_part_slice(builder, &old, part, nullptr, index), item_part,
		        emit_part_slice(builder, &old, part, emit_add_scalar(builder, index, 1), nullptr));
	}
	return make_packed_array(parts, old.item);
}

const Array *remove_array_item(Builder *builder, const Array *array, Value *index)
{
	Value *parts[ARRAY_PARTS];
	int constant_index;

	if (is_listed_at(array, index, count_listed(array), &constant_index))
		return copy_with_items(array, replace_item(builder, array->items, constant_index, nullptr));
	array = pack_array(builder, array);
	for (int part = 0; part < ARRAY_PARTS; part++)
		parts[part] = CONCAT_VECTORS(
		        builder, emit_part_slice(builder, array, part, nullptr, index),
		        emit_part_slice(builder, array, part, emit_add_scalar(builder, index, 1), nullptr));
	return make_packed_array(parts, array->item);
}

const Array *slice_array(Builder *builder, const Array *array, Value *start, Value *stop)
{
	Value *parts[ARRAY_PARTS];
	int first, end;

	if (is_listed_at(array, start, count_listed(array) + 1, &first) &&
	    is_listed_at(array, stop, count_listed(array) + 1, &end))
		return copy_with_items(array, slice_items(builder, array->items, first, end));
	array = pack_array(builder, array);
	for (int part = 0; part < ARRAY_PARTS; part++)
		parts[part] = emit_part_slice(builder, array, part, start, stop);
	return make_packed_array(parts, array->item);
}

/* The elements as a tensor whose first dim is `first`, and whose others are the items' from axis `start` on. */
static Value *reshape_elements(Builder *builder, const Array *array, Value *first, int start)
{
	Value *shape =
	        CONCAT_VECTORS(builder, first, emit_item_shape(builder, array, emit_ints(builder, INTS(0)), start));
	Ints dims = ints_concat(INTS(-1), ints_slice(get_dims(&array->item), start, array->item.rank));

	return assume_dims(builder, emit_reshape(builder, array->parts[ARRAY_ELEMENTS], shape), dims);
}

Value *stack_array(Builder *builder, const Array *array, int64_t axis)
{
	if (is_listed(array))
		return emit_stack(builder, require_listed_items(array), axis);
	return emit_move_axis(builder, reshape_elements(builder, array, emit_array_length(builder, array), 0), 0, axis);
}

/* Paddle requires items of one shape. Different dims on the first axis are allowed here at no cost, as in Python. */
Value *concat_array(Builder *builder, const Array *array, int64_t axis)
{
	if (is_listed(array))
		return emit_concat(builder, require_listed_items(array), axis);

	int normalized_axis = normalize_axis(axis, get_item_rank(array));

	if (normalized_axis == 0)
		return reshape_elements(
		        builder, array,
		        emit_reduce(builder, ONNX_REDUCE_SUM, emit_item_dims(builder, array, 0), INTS(0), true), 1);
	return emit_flatten_axes(builder, stack_array(builder, array, normalized_axis), normalized_axis,
	                         normalized_axis + 2);
}
