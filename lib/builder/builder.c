/* Node insertion: CSE, type inference, constant folding, then the pass's rewrite hook and the workarounds. */
#include "builder/builder.h"

#include "builder/complex.h"
#include "builder/control.h"
#include "builder/cse.h"
#include "builder/kernels.h"
#include "builder/window_guard.h"
#include "builder/workarounds.h"

constexpr int MAX_FOLDED_ELEMENTS = 1024; /* above this, the node is smaller than its constant result */

Builder *builder_new(Model *model)
{
	Builder *builder = NEW(Builder);

	*builder = (Builder){ .model = model, .target = &default_target, .graph = model->graph };
	return builder;
}

bool has_opset(const Builder *builder, int opset)
{
	return builder->model->opset >= opset;
}

void require_opset(Builder *builder, int opset, const char *feature)
{
	if (has_opset(builder, opset))
		return;
	builder->required_opset = (int)max_int(builder->required_opset, opset);
	raise_error("ONNX has no %s before opset %d", feature, opset);
}

int get_rank(const Value *x)
{
	if (x->type.rank == UNKNOWN_RANK || x->type.is_sequence)
		raise_error("the rank of an operand is known only at run time");
	return x->type.rank;
}

Value *assume_dims(Builder *builder, Value *x, Ints dims)
{
	Type narrowed = x->type;

	if (x->type.rank == UNKNOWN_RANK || x->type.rank != dims.count)
		raise_error("expected rank %d, but the value has type %s", dims.count, format_type(&x->type));
	for (int axis = 0; axis < dims.count; axis++)
		if (dims.at[axis] != -1 && narrowed.dims[axis] < 0)
			narrowed.dims[axis] = dims.at[axis];
	if (is_same_type(&narrowed, &x->type))
		return x;
	if (has_bug(builder, BUG_RESHAPE_FUSION) && has_opcode(x->producer, ONNX_RESHAPE) &&
	    count_elements(&narrowed) > 0)
		return emit_reshape(builder, x->producer->inputs.at[0], emit_ints(builder, get_dims(&narrowed)));
	/* The assumption holds only where the current graph runs, so a value from outside it is copied. */
	if (!is_produced_in(x, builder->graph)) {
		x = emit_private_copy(builder, x);
		x->producer->scope = builder->scope;
	}
	x->type = narrowed;
	x->is_declared = true;
	return x;
}

static bool is_worth_folding(const Node *node)
{
	int64_t input_elements = 0, output_elements = 0;

	for (int i = 0; i < node->inputs.count; i++) {
		const Value *input = node->inputs.at[i];

		if (input && !input->constant)
			return false;
		input_elements += input ? input->constant->count : 0;
	}
	for (int i = 0; i < node->outputs.count; i++) {
		if (node->outputs.at[i]->constant)
			return false;
		output_elements = checked_add(output_elements, max_int(count_elements(&node->outputs.at[i]->type), 0));
	}
	/* Folding each of n appends would take quadratic memory. */
	return output_elements <=
	       (has_opcode(node, ONNX_CONCAT) ? MAX_FOLDED_ELEMENTS : max_int(input_elements, MAX_FOLDED_ELEMENTS));
}

Values add_node(Builder *builder, Node *node)
{
	size_t hash = hash_node(node);
	const Node *existing = find_equal_node(builder, node, hash);
	Values results = values_new(node->outputs.count);
	bool is_used = false;

	if (!existing) {
		node->graph = builder->graph;
		infer_node(builder->model, node);
		if (is_worth_folding(node) && !is_random(node))
			evaluate_node(builder->model, node, get_default_arena());

		Values replacements = builder->rewrite ? builder->rewrite(builder->rewrite_context, node) : NO_VALUES;

		if (!replacements.count)
			replacements = apply_workarounds(builder, node);
		if (replacements.count)
			return replacements;
	}
	for (int i = 0; i < results.count; i++) {
		Value *output = (existing ? existing : node)->outputs.at[i];

		results.at[i] = output->constant ? intern_constant(builder, output->constant)
		                                 : intern_symbolic_value(builder, output);
		is_used |= results.at[i]->producer == node;
	}
	if (is_used) {
		arrput(builder->graph->nodes, node);
		record_node(builder, node, hash);
	}
	return results;
}

Values emit_multi_output_op(Builder *builder, Opcode op, Values inputs, Attrs attrs, int output_count)
{
	Node *node = node_new(op, inputs, attrs, output_count);

	require_opset(builder, get_first_opset(op), get_opcode_name(op));
	while (node->inputs.count && !node->inputs.at[node->inputs.count - 1])
		node->inputs.count--;
	for (int i = 0; i < node->inputs.count; i++)
		if (is_complex(node->inputs.at[i]))
			raise_error("an operand is complex, and must be real");
	node->scope = builder->scope;

	Value *cropped = builder->crops ? sink_crop(builder, node) : nullptr;

	return cropped ? wrap_value(cropped) : add_legalized_node(builder, node);
}

Value *emit_op(Builder *builder, Opcode op, Values inputs, Attrs attrs)
{
	return emit_multi_output_op(builder, op, inputs, attrs, 1).at[0];
}
