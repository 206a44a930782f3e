/*
 * Tensor arrays. ONNX's sequences need opset 13 in a loop and several runtimes lack them, so an array is "listed" (a
 * list of values) while its length and order are constant, and otherwise "packed" (three plain tensors).
 * Arrays are immutable: each function returns a new one. An index is an int64 vector of one element.
 */
#pragma once

#include "lower/item_list.h"

/* The parts of a packed array: the concatenated elements, each item's element count, and the concatenated shapes. */
enum { ARRAY_ELEMENTS, ARRAY_COUNTS, ARRAY_SHAPES, ARRAY_PARTS };

typedef struct Array {
	Value *parts[ARRAY_PARTS]; /* nullptr while the items are listed */
	ItemList items;
	/* The common type of the items, with -1 for a dim that differs. Without items, its rank is unknown. */
	Type item;
} Array;

const Array *make_empty_array(DType dtype);
const Array *make_packed_array(Value *const parts[ARRAY_PARTS], Type item);
const Array *pack_array(Builder *builder, const Array *array);
/* Refuses items that differ in dtype or rank. */
Type join_item_types(const Type *first, const Type *second);

/* An array whose items have the same shapes, filled with `number`. */
const Array *fill_array_like(Builder *builder, const Array *array, double number);
Value *emit_array_length(Builder *builder, const Array *array);
Value *read_array(Builder *builder, const Array *array, Value *index);
/* An index beyond the end fills the gap with empty items. */
const Array *write_array(Builder *builder, const Array *array, Value *index, Value *item);
const Array *remove_array_item(Builder *builder, const Array *array, Value *index);
/* Needs 0 <= start <= stop <= length. */
const Array *slice_array(Builder *builder, const Array *array, Value *start, Value *stop);
/* The dim of each item at one axis. */
Value *emit_item_dims(Builder *builder, const Array *array, int64_t axis);
Value *stack_array(Builder *builder, const Array *array, int64_t axis);
Value *concat_array(Builder *builder, const Array *array, int64_t axis);
