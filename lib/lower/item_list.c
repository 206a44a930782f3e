#include "lower/item_list.h"

static ItemTree *make_leaf(const Builder *builder, Value *item)
{
	return item ? arena_memdup(&(ItemTree){ .item = item, .count = 1, .graph = builder->graph }, sizeof(ItemTree))
	            : nullptr;
}

static ItemTree *make_parent(const Builder *builder, ItemTree *left, ItemTree *right)
{
	ItemTree parent = { { left, right }, .count = count_items(left) + count_items(right), .graph = builder->graph };

	return parent.count ? arena_memdup(&parent, sizeof parent) : nullptr;
}

Value *get_item(const ItemTree *tree, int index)
{
	if (tree->item)
		return tree->item;

	int left_count = count_items(tree->children[0]);

	return index < left_count ? get_item(tree->children[0], index)
	                          : get_item(tree->children[1], index - left_count);
}

Values list_items(const ItemTree *tree)
{
	Values items = values_new(count_items(tree));

	for (int i = 0; i < items.count; i++)
		items.at[i] = get_item(tree, i);
	return items;
}

static ItemTree *fill_slot(const Builder *builder, const ItemTree *tree, int height, int64_t slot, Value *item)
{
	if (!height)
		return make_leaf(builder, item);

	ItemTree *children[] = { tree ? tree->children[0] : nullptr, tree ? tree->children[1] : nullptr };
	ItemTree **child = &children[slot >> (height - 1) & 1];

	*child = fill_slot(builder, *child, height - 1, slot, item);
	return make_parent(builder, children[0], children[1]);
}

ItemList append_item(const Builder *builder, ItemList list, Value *item)
{
	if (count_items(list.root) == MAX_LIST_LENGTH)
		raise_error("an array has more than %d items", MAX_LIST_LENGTH);
	if (list.slot_count >> list.height) {
		list.root = make_parent(builder, list.root, nullptr);
		list.height++;
	}
	list.root = fill_slot(builder, list.root, list.height, list.slot_count++, item);
	return list;
}

static ItemTree *replace_leaf(const Builder *builder, const ItemTree *tree, int index, Value *item)
{
	if (tree->item)
		return make_leaf(builder, item);

	ItemTree *left = tree->children[0], *right = tree->children[1];

	if (index < count_items(left))
		return make_parent(builder, replace_leaf(builder, left, index, item), right);
	return make_parent(builder, left, replace_leaf(builder, right, index - count_items(left), item));
}

ItemList replace_item(const Builder *builder, ItemList list, int index, Value *item)
{
	list.root = replace_leaf(builder, list.root, index, item);
	return list;
}

static ItemTree *slice_tree(const Builder *builder, ItemTree *tree, int start, int stop)
{
	if (!tree || stop <= 0 || start >= tree->count)
		return nullptr;
	if (start <= 0 && stop >= tree->count)
		return tree;

	int left_count = count_items(tree->children[0]);

	return make_parent(builder, slice_tree(builder, tree->children[0], start, stop),
	                   slice_tree(builder, tree->children[1], start - left_count, stop - left_count));
}

ItemList slice_items(const Builder *builder, ItemList list, int start, int stop)
{
	list.root = slice_tree(builder, list.root, start, stop);
	return list;
}
