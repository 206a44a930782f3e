#include "builder/control.h"

#include "builder/kernels.h"

Graph *enter_body(Builder *builder)
{
	Graph *body = NEW(Graph);

	body->parent = builder->graph;
	builder->graph = body;
	return body;
}

Value *emit_bool_scalar(Builder *builder, Value *condition)
{
	return emit_cast(builder, emit_reshape_to_scalar(builder, condition), DTYPE_BOOL);
}

Value *make_placeholder(Builder *builder, Type type)
{
	for (int axis = 0; axis < type.rank; axis++)
		if (type.dims[axis] < 0)
			type.dims[axis] = dim_new_unknown(builder->model->symbols, 0);
	return value_new(type);
}

Value *emit_zero_placeholder(Builder *builder, const Type *type)
{
	Type static_type = make_type(type->dtype, get_dims(type));

	for (int axis = 0; axis < static_type.rank; axis++)
		if (static_type.dims[axis] < 0)
			static_type.dims[axis] = 1;
	return emit_fill(builder, emit_ints(builder, get_dims(&static_type)), emit_scalar(builder, type->dtype, 0));
}

Value *emit_lossless_cast(Builder *builder, Value *x, DType dtype)
{
	Value *converted = emit_cast(builder, x, dtype), *round_trip = emit_cast(builder, converted, get_dtype(x));

	if (!x->constant || !round_trip->constant || !is_same_tensor(x->constant, round_trip->constant))
		raise_error("a value is %s or %s, depending on the branch or the iteration; cast it to one of them",
		            get_dtype_name(get_dtype(x)), get_dtype_name(dtype));
	return converted;
}

Value *emit_private_copy(Builder *builder, Value *x)
{
	Node *copy = node_new(ONNX_IDENTITY, VALUES(x), NO_ATTRS, 1);

	copy->outputs.at[0]->type = x->type;
	add_to_graph(builder->graph, copy);
	return copy->outputs.at[0];
}

typedef struct {
	Graph *graph;
	Values results;
} BranchBody;

static BranchBody emit_branch(Builder *builder, BranchFn emit_results, void *context)
{
	BranchBody branch = { .graph = enter_body(builder) };

	branch.results = copy_values(emit_results(builder, context));
	builder->graph = branch.graph->parent;
	return branch;
}

/* Makes a result that is nullptr, or a constant of another dtype, match `other` from the other branch. */
static void unify_result(Builder *builder, const BranchBody *branch, int index, const Value *other)
{
	Value **result = &branch->results.at[index];

	builder->graph = branch->graph;
	if (!*result)
		*result = emit_zero_placeholder(builder, &other->type);
	else if (get_dtype(*result) != get_dtype(other) && ((*result)->constant || !other->constant))
		*result = emit_lossless_cast(builder, *result, get_dtype(other));
	builder->graph = branch->graph->parent;
}

Values add_control_node(Builder *builder, Opcode op, Values inputs, Attrs bodies, int output_count)
{
	Node *node = node_new(op, inputs, bodies, output_count);

	for_each(output, bodies.at[0].graph->outputs)
		if (get_dtype(*output) == DTYPE_BFLOAT16)
			require_opset(builder, 16, "loop or branch result of dtype bfloat16");
	node->scope = builder->scope;
	return add_legalized_node(builder, node);
}

/* If requires its branches to return equal shapes in opset 10, and equal ranks before opset 13. */
static bool can_use_if(const Builder *builder, const BranchBody branches[2])
{
	for (int i = 0; i < arrlen(branches[0].graph->outputs); i++) {
		const Type *then_type = &branches[0].graph->outputs[i]->type;
		const Type *else_type = &branches[1].graph->outputs[i]->type;
		int min_opset = is_same_type(then_type, else_type) ? MIN_OPSET : 11;

		if (!has_opset(builder, then_type->rank == else_type->rank ? min_opset : 13))
			return false;
	}
	return true;
}

/* Emits each branch as a Loop of at most one iteration, which overwrites the carried results. */
static Values emit_if_as_loops(Builder *builder, Value *condition, const BranchBody branches[2])
{
	int count = (int)arrlen(branches[0].graph->outputs);
	Values inputs = values_new(2 + count), results = NO_VALUES;
	Type *types = NEW_ARRAY(Type, count);

	for (int i = 0; i < count; i++) {
		types[i] = join_types(builder->model->symbols, &branches[0].graph->outputs[i]->type,
		                      &branches[1].graph->outputs[i]->type);
		inputs.at[2 + i] = emit_zero_placeholder(builder, &types[i]);
	}
	inputs.at[0] = emit_int_scalar(builder, DTYPE_INT64, 1);
	for (int side = 0; side < 2; side++) {
		Graph *body = branches[side].graph;

		inputs.at[1] = side ? emit_not(builder, condition) : condition;
		arrput(body->inputs, value_new((Type){ .dtype = DTYPE_INT64 }));
		arrput(body->inputs, value_new((Type){ .dtype = DTYPE_BOOL }));
		for (int i = 0; i < count; i++)
			arrput(body->inputs, make_placeholder(builder, types[i]));
		arrins(body->outputs, 0, emit_scalar(builder, DTYPE_BOOL, 0));
		results = add_control_node(builder, ONNX_LOOP, inputs, ATTRS(GRAPH_ATTR("body", body)), count);
		memcpy(inputs.at + 2, results.at, (size_t)count * sizeof(Value *));
	}
	for (int i = 0; i < count; i++)
		if (types[i].rank != UNKNOWN_RANK)
			assume_dims(builder, results.at[i], get_dims(&types[i]));
	return results;
}

static Values emit_if_node(Builder *builder, Value *condition, const BranchBody branches[2])
{
	Graph *then_graph = branches[0].graph, *else_graph = branches[1].graph;
	int count = (int)arrlen(then_graph->outputs);
	unsigned *ranks = NEW_ARRAY(unsigned, count);

	for (int i = 0; i < count; i++)
		ranks[i] = join_ranks(get_possible_ranks(builder, then_graph->outputs[i]),
		                      get_possible_ranks(builder, else_graph->outputs[i]));

	Values then_results = copy_values((Values){ then_graph->outputs, count });
	Values else_results = copy_values((Values){ else_graph->outputs, count });
	Attrs bodies = ATTRS(GRAPH_ATTR("then_branch", then_graph), GRAPH_ATTR("else_branch", else_graph));
	Values results = can_use_if(builder, branches)
	                         ? add_control_node(builder, ONNX_IF, VALUES(condition), bodies, count)
	                         : emit_if_as_loops(builder, condition, branches);

	for (int i = 0; i < count; i++) {
		set_possible_ranks(builder, results.at[i], ranks[i]);
		copy_possible_types(builder, results.at[i], then_results.at[i]);
		copy_possible_types(builder, results.at[i], else_results.at[i]);
	}
	return results;
}

Values emit_if(Builder *builder, Value *condition, BranchFn then_branch, BranchFn else_branch, void *context)
{
	int64_t constant_condition;

	condition = emit_bool_scalar(builder, condition);
	if (try_get_int(condition, &constant_condition))
		return (constant_condition ? then_branch : else_branch)(builder, context);

	BranchBody branches[2];

	branches[0] = emit_branch(builder, then_branch, context);
	branches[1] = emit_branch(builder, else_branch, context);
	if (branches[0].results.count != branches[1].results.count)
		raise_error("the branches of if return different numbers of tensors (%d and %d)",
		            branches[0].results.count, branches[1].results.count);

	Values results = values_new(branches[0].results.count);
	int *result_indices = nullptr;

	for (int i = 0; i < results.count; i++) {
		if (!branches[0].results.at[i] && !branches[1].results.at[i])
			continue;
		/* The else branch is adapted first: around a peeled loop, it returns the initial values. */
		for (int side = 1; side >= 0; side--)
			if (branches[!side].results.at[i])
				unify_result(builder, &branches[side], i, branches[!side].results.at[i]);
		results.at[i] = try_if_conversion(builder, condition,
		                                  VALUES(branches[0].results.at[i], branches[1].results.at[i]),
		                                  (Graph *[]){ branches[0].graph, branches[1].graph });
		if (results.at[i])
			continue;
		arrput(result_indices, i);
		for (int side = 0; side < 2; side++)
			arrput(branches[side].graph->outputs, branches[side].results.at[i]);
	}
	if (!result_indices)
		return results;

	remove_hoisted_nodes(branches[0].graph);
	remove_hoisted_nodes(branches[1].graph);

	Values if_results = emit_if_node(builder, condition, branches);

	for (int i = 0; i < if_results.count; i++)
		results.at[result_indices[i]] = if_results.at[i];
	return results;
}
