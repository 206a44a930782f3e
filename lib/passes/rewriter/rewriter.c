#include "passes/rewriter/rewriter.h"

#include "builder/kernels.h"
#include "onnx/ir/verify.h"
#include "passes/rewriter/annotations.h"
#include "passes/rewriter/uses.h"

constexpr int MAX_PATTERN_DEPTH = 40; /* a pattern that follows a chain recurses once for each node */

Rewriter *rewriter_new(Model *model, const Target *target, const RewritePattern *const *tables, bool is_tracing)
{
	Rewriter *rewriter = NEW(Rewriter);

	*rewriter =
	        (Rewriter){ .model = model, .builder = builder_new(model), .is_tracing = is_tracing, .tables = tables };
	rewriter->builder->target = target;
	return rewriter;
}

void begin_pass(Rewriter *rewriter)
{
	Builder *builder = rewriter->builder;

	count_live_uses(rewriter->model, &rewriter->use_counts);
	*builder = (Builder){ .model = builder->model, .target = builder->target, .keeps_illegal_nodes = true };
}

Node *copy_node(const Node *old)
{
	Node *node = node_new(old->opcode, old->inputs, old->attrs, old->outputs.count);

	node->name = old->name;
	node->scope = old->scope;
	return node;
}

Value *emit_node_copy(Rewriter *rewriter, const Node *old, Values inputs)
{
	Node *node = copy_node(old);

	node->inputs = copy_values(inputs);
	return add_legalized_node(rewriter->builder, node).at[0];
}

Value *emit_copy_with_input(Rewriter *rewriter, const Node *old, int index, Value *input)
{
	Node *node = copy_node(old);

	node->inputs.at[index] = input;
	return add_legalized_node(rewriter->builder, node).at[0];
}

Node *get_any_sole_producer(Rewriter *rewriter, const Value *value)
{
	Node *node = value ? value->producer : nullptr;

	if (!get_opcode(node) || node->graph != rewriter->builder->graph || node->outputs.count != 1)
		return nullptr;
	return get_use_count(rewriter, value) <= 1 ? node : nullptr;
}

Node *get_sole_producer(Rewriter *rewriter, const Value *value, Opcode opcode)
{
	return value && has_opcode(value->producer, opcode) ? get_any_sole_producer(rewriter, value) : nullptr;
}

Value *find_tensor_with_dim(Rewriter *rewriter, Dim dim)
{
	DimSource source = hmget(rewriter->dim_sources, dim);

	if (!source.tensor || (source.tensor->producer && !get_use_count(rewriter, source.tensor)))
		return nullptr;
	return is_graph_in_scope(rewriter->builder, source.graph) ? source.tensor : nullptr;
}

void record_dim_source(Rewriter *rewriter, Value *tensor)
{
	DimSource source = { tensor, tensor->producer ? tensor->producer->graph : rewriter->builder->graph };

	for (int axis = 0; !tensor->type.is_sequence && axis < tensor->type.rank; axis++)
		if (is_symbol(tensor->type.dims[axis]) && !find_tensor_with_dim(rewriter, tensor->type.dims[axis]))
			hmput(rewriter->dim_sources, tensor->type.dims[axis], source);
}

bool is_same_tensor_type(const Type *a, const Type *b)
{
	return a->dtype && a->rank != UNKNOWN_RANK && !a->is_sequence && is_same_type(a, b);
}

static bool is_pattern_for_op(const RewritePattern *pattern, const Node *node)
{
	if (!pattern->opcodes && !pattern->traits)
		return true;
	return has_trait(node, pattern->traits) ||
	       (pattern->opcodes && contains_opcode(pattern->opcodes, node->opcode));
}

/* The patterns for the op of `node`, as an stb_ds array. */
static const RewritePattern **get_patterns(Rewriter *rewriter, const Node *node)
{
	const RewritePattern ***patterns = &rewriter->patterns_by_opcode[node->opcode];

	if (*patterns)
		return *patterns;
	arrsetcap(*patterns, 1);
	for (const RewritePattern *const *table = rewriter->tables; *table; table++)
		for (const RewritePattern *pattern = *table; pattern->rewrite; pattern++)
			if (is_pattern_for_op(pattern, node))
				arrput(*patterns, pattern);
	return *patterns;
}

void trace_rewrite(const Rewriter *rewriter, const char *name, const Node *node)
{
	if (rewriter->is_tracing)
		print_notice("%s: %s %s", name, get_op_name(node), node->name ? node->name : "(unnamed)");
}

static Values apply_patterns(Rewriter *rewriter, const Node *node, bool is_early)
{
	if (!node->opcode || rewriter->pattern_depth >= MAX_PATTERN_DEPTH)
		return NO_VALUES;

	const RewritePattern **patterns = get_patterns(rewriter, node);

	for_each(item, patterns) {
		const RewritePattern *pattern = *item;

		if (pattern->is_early != is_early)
			continue;
		rewriter->pattern_depth++;

		Values results = pattern->rewrite(rewriter, node);

		rewriter->pattern_depth--;
		if (!results.count)
			continue;
		if (results.count != node->outputs.count)
			raise_internal_error("%s returns %d values for %d outputs", pattern->name, results.count,
			                     node->outputs.count);
		trace_rewrite(rewriter, pattern->name, node);
		return results;
	}
	return NO_VALUES;
}

static Values rewrite_typed_node(void *rewriter, const Node *node)
{
	bool is_folded = true;

	for (int i = 0; i < node->outputs.count; i++)
		is_folded &= node->outputs.at[i]->constant != nullptr;
	return is_folded ? NO_VALUES : apply_patterns(rewriter, node, false);
}

static void replace_value(Rewriter *rewriter, Value *old, Value *new)
{
	if (!new->name && !get_use_count(rewriter, new))
		new->name = old->name;
	move_uses(&rewriter->use_counts, old, new);
	SIDE_ENTRY(&rewriter->replacements, old) = new;
}

/* Such a weight may be a shape or a list of axes, which shape inference can read only from a constant. */
static bool is_small_integer_weight(const Value *value)
{
	return value->weight && value->weight->location.file &&
	       (get_dtype(value) == DTYPE_INT32 || get_dtype(value) == DTYPE_INT64) &&
	       count_elements(&value->type) <= MAX_SYMBOLIC_ELEMENTS;
}

Value *get_replacement(Rewriter *rewriter, Value *old)
{
	if (!old)
		return nullptr;

	Value **replacement = &SIDE_ENTRY(&rewriter->replacements, old);

	if (!*replacement && !old->producer && (old->constant || is_small_integer_weight(old))) {
		const Tensor *tensor =
		        old->constant ? old->constant : load_weight(&rewriter->weights, old, get_default_arena());

		replace_value(rewriter, old, intern_constant(rewriter->builder, tensor));
	}
	return *replacement ? *replacement : old;
}

static void rewrite_graph(Rewriter *rewriter, Graph *graph)
{
	Builder *builder = rewriter->builder;
	Node **nodes = graph->nodes;

	graph->parent = builder->graph;
	graph->nodes = nullptr;
	arrsetcap(graph->nodes, arrlenu(nodes));
	builder->graph = graph;
	for_each(input, graph->inputs)
		record_dim_source(rewriter, *input);
	for_each(node, nodes)
		rewrite_old_node(rewriter, *node);
	for_each(output, graph->outputs)
		*output = get_replacement(rewriter, *output);
	builder->graph = graph->parent;
}

typedef struct {
	Builder *builder;
	Node *node;
	Values results;
} AddNodeCall;

static void call_add_node(void *context)
{
	AddNodeCall *call = context;

	call->results = add_node(call->builder, call->node);
}

/* A body with contradictory shapes may never run, so a node of a body that fails inference is kept unchanged. */
static Values add_node_to_body(Rewriter *rewriter, Node *node)
{
	AddNodeCall call = { .builder = rewriter->builder, .node = node };
	Graph *graph = rewriter->builder->graph;
	int pattern_depth = rewriter->pattern_depth;

	if (!try_call(ERROR_INPUT, call_add_node, &call))
		return call.results;
	rewriter->pattern_depth = pattern_depth;
	rewriter->builder->graph = graph;
	add_to_graph(graph, node);
	return node->outputs;
}

static Values add_node_with_bodies(Rewriter *rewriter, Node *node)
{
	Builder *builder = rewriter->builder;

	for_each_body(body, node)
		rewrite_graph(rewriter, body->graph);
	rewriter->current_node = node;
	builder->scope = node->scope;
	return builder->graph->parent ? add_node_to_body(rewriter, node) : add_node(builder, node);
}

void rewrite_old_node(Rewriter *rewriter, Node *node)
{
	if (!rewriter->pattern_depth)
		arena_reset(&rewriter->scratch);
	rewriter->current_node = node;
	rewriter->builder->scope = node->scope;
	for (int i = 0; i < node->inputs.count; i++)
		node->inputs.at[i] = get_replacement(rewriter, node->inputs.at[i]);

	const Type **annotations = take_annotations(node);
	Values results = find_next_body(node, node->attrs.at) ? apply_patterns(rewriter, node, true) : NO_VALUES;

	if (!results.count)
		results = add_node_with_bodies(rewriter, node);
	for (int i = 0; i < results.count; i++) {
		Value *old = node->outputs.at[i], *new = results.at[i];

		if (annotations && annotations[i])
			new = apply_annotation(rewriter, old, new, annotations[i]);
		if (new != old) {
			rewriter->has_changed = true;
			replace_value(rewriter, old, new);
		}
	}
}

static void rewrite_main_graph(void *context)
{
	Rewriter *rewriter = context;

	rewrite_graph(rewriter, rewriter->model->graph);
}

bool rewrite_model(Rewriter *rewriter)
{
	begin_pass(rewriter);
	rewriter->builder->rewrite = rewrite_typed_node;
	rewriter->builder->rewrite_context = rewriter;
	CLEAR_SIDE_TABLE(&rewriter->replacements);
	rewriter->dim_sources = nullptr;
	rewriter->has_changed = false;

	const Error *error = try_call(ERROR_ANY, rewrite_main_graph, rewriter);
	const Node *node = rewriter->current_node;

	arena_free(&rewriter->scratch);
	if (error && node && node->name)
		raise_error_of_kind(error->kind, "node '%s': %s", node->name, error->message);
	reraise_error(error);
	verify_after_pass(rewriter->model, "rewriting");
	return rewriter->has_changed;
}
