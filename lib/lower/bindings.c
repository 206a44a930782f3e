#include "lower/bindings.h"

#include "builder/complex.h"
#include "builder/control.h"
#include "lower/array.h"

static int count_tensors(Binding binding)
{
	return binding.array ? ARRAY_PARTS : binding.is_list ? binding.list.count : 1 + is_complex(binding.value);
}

Values flatten_bindings(Builder *builder, Binding *bindings)
{
	Value **values = nullptr;

	for_each(binding, bindings) {
		if (binding->array)
			binding->array = pack_array(builder, binding->array);

		Value *const *tensors = binding->array               ? binding->array->parts
		                        : binding->is_list           ? binding->list.at
		                        : is_complex(binding->value) ? get_complex_parts(binding->value)
		                                                     : &binding->value;

		for (int i = 0; i < count_tensors(*binding); i++) {
			if (is_complex(tensors[i]))
				refuse_op("a list of complex tensors can't pass into or out of a body");
			arrput(values, tensors[i]);
		}
	}
	return (Values){ values, (int)arrlen(values) };
}

Binding *unflatten_bindings(const Binding *layout, Values values)
{
	Binding *bindings = nullptr;
	Value **next = values.at;

	for_each(entry, layout) {
		Binding binding = { .is_list = entry->is_list };

		if (entry->array)
			binding.array = make_packed_array(next, entry->array->item);
		else if (entry->is_list)
			binding.list = copy_values((Values){ next, entry->list.count });
		else
			binding.value = is_complex(entry->value) && next[0] && next[1]
			                        ? make_complex_value(next[0], next[1])
			                        : *next;
		next += count_tensors(*entry);
		arrput(bindings, binding);
	}
	return bindings;
}

void join_binding(Builder *builder, Binding *layout, Binding other)
{
	if (is_complex(layout->value) != is_complex(other.value))
		refuse_op("a value is complex in only some branches or iterations");
	if (!layout->array != !other.array || layout->is_list != other.is_list ||
	    count_tensors(*layout) != count_tensors(other))
		refuse_op("a value differs between branches or iterations in its kind (tensor, list or array) or list "
		          "length");
	if (layout->array)
		layout->array = make_packed_array(pack_array(builder, layout->array)->parts,
		                                  join_item_types(&layout->array->item, &other.array->item));
}

typedef struct {
	Binding *(*build_branch)(void *context, bool is_then);
	void *context;
	Binding *layout;
} BranchTask;

static Values build_then_branch(Builder *builder, void *context)
{
	BranchTask *task = context;

	task->layout = task->build_branch(task->context, true);
	return flatten_bindings(builder, task->layout);
}

static Values build_else_branch(Builder *builder, void *context)
{
	BranchTask *task = context;
	Binding *bindings = task->build_branch(task->context, false);
	Values values = flatten_bindings(builder, bindings);

	for (int i = 0; i < arrlen(bindings); i++)
		join_binding(builder, &task->layout[i], bindings[i]);
	return values;
}

Binding *build_binding_if(Builder *builder, Value *condition, Binding *(*build_branch)(void *context, bool is_then),
                          void *context)
{
	BranchTask task = { build_branch, context, nullptr };
	int64_t constant;

	/* With a constant condition, arrays need not be packed. */
	if (try_get_int(emit_bool_scalar(builder, condition), &constant))
		return build_branch(context, constant);

	Values results = emit_if(builder, condition, build_then_branch, build_else_branch, &task);

	return unflatten_bindings(task.layout, results);
}
