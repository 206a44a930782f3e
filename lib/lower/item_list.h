/*
 * A persistent list of tensors: each change takes logarithmic time and memory, and leaves the earlier versions intact.
 * It is a complete binary tree over slots. An append takes the next slot, and a removal leaves its slot empty.
 */
#pragma once

#include "builder/builder.h"

typedef struct ItemTree {
	struct ItemTree *children[2]; /* nullptr if it has no items */
	Value *item;                  /* of a leaf */
	int count;
	Graph *graph;               /* where it was created: all its items are in scope there */
	const struct Array *packed; /* a cache for pack_array() */
} ItemTree;

/* A zeroed list is empty. */
typedef struct {
	ItemTree *root;
	int height;
	int64_t slot_count;
} ItemList;

static inline int count_items(const ItemTree *tree)
{
	return tree ? tree->count : 0;
}

Value *get_item(const ItemTree *tree, int index);
Values list_items(const ItemTree *tree);
ItemList append_item(const Builder *builder, ItemList list, Value *item);
/* A nullptr `item` removes the one at `index`. */
ItemList replace_item(const Builder *builder, ItemList list, int index, Value *item);
ItemList slice_items(const Builder *builder, ItemList list, int start, int stop);
