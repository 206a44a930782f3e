/* The ONNX IR, which the builder creates, the passes rewrite and the node stream serializes. */
#pragma once

#include "onnx/ir/opcode.h"
#include "onnx/ir/side_table.h"
#include "onnx/symbolic/dims.h"
#include "storage/tensor_file.h"

typedef struct Node Node;
typedef struct Graph Graph;

/* A parameter that stays in its file until onnx-assemble copies it, and applies its transform during the copy. */
typedef struct {
	TensorLocation location;
	Type stored; /* as the file has it. The value may have another shape of as many elements, or be float16 */
	/* If set, element i is multiplied by scale[i / scale_run % scale->count], before any change of dtype. */
	const Tensor *scale;
	int64_t scale_run;
	/* If set, this is a lazy constant with no location: the output of a node with constant inputs. Never in a
	 * stream. */
	const struct Value *lazy_value;
} Weight;

/* A value with `constant` or `weight` and no producer is an initializer, which is written only if it has a use. */
typedef struct Value {
	size_t id;        /* for side tables */
	const char *name; /* nullptr until a writer needs one */
	Node *producer;
	const Tensor *constant;
	const Weight *weight;
	/* The symbolic elements of a small non-constant int32 or int64 tensor, such as a shape. May be nullptr. */
	const Dim *elements;
	bool is_declared; /* the type is an annotation that shape inference cannot derive, so the stream stores it */
	Type type;
} Value;

typedef struct {
	Value **at;
	int count;
} Values;

#define VALUES(...) LIST_OF(Values, Value *, __VA_ARGS__)
#define NO_VALUES ((Values){})

typedef enum {
	ATTR_FLOAT,
	ATTR_INT,
	ATTR_STRING,
	ATTR_TENSOR,
	ATTR_GRAPH,
	ATTR_FLOATS,
	ATTR_INTS,
	ATTR_STRINGS
} AttrKind;

typedef struct {
	const char *const *at;
	int count;
} Strings;

typedef struct {
	const char *name;
	AttrKind kind;
	union {
		double real;
		int64_t integer;
		const char *string;
		const Tensor *tensor;
		Graph *graph;
		Floats reals;
		Ints integers;
		Strings strings;
	};
} Attr;

typedef struct {
	Attr *at;
	int count;
} Attrs;

#define ATTRS(...) LIST_OF(Attrs, Attr, __VA_ARGS__)
#define NO_ATTRS ((Attrs){})
#define FLOAT_ATTR(name, value) ((Attr){ (name), ATTR_FLOAT, .real = (value) })
#define INT_ATTR(name, value) ((Attr){ (name), ATTR_INT, .integer = (value) })
#define STRING_ATTR(name, value) ((Attr){ (name), ATTR_STRING, .string = (value) })
#define TENSOR_ATTR(name, value) ((Attr){ (name), ATTR_TENSOR, .tensor = (value) })
#define GRAPH_ATTR(name, value) ((Attr){ (name), ATTR_GRAPH, .graph = (value) })
#define FLOATS_ATTR(name, value) ((Attr){ (name), ATTR_FLOATS, .reals = (value) })
#define INTS_ATTR(name, value) ((Attr){ (name), ATTR_INTS, .integers = (value) })
#define STRINGS_ATTR(name, value) ((Attr){ (name), ATTR_STRINGS, .strings = (value) })

struct Node {
	size_t id; /* for side tables */
	Opcode opcode;
	const char *custom_op; /* the name of the op, if `opcode` is NO_OPCODE */
	const char *domain;    /* nullptr for the standard domain */
	const char *name;      /* nullptr until a writer derives one from `scope` */
	const char *scope;     /* of the Paddle op that it was lowered from; may be nullptr */
	Graph *graph;          /* the parent graph */
	Values inputs;         /* nullptr for an omitted optional input */
	Values outputs;        /* never nullptr */
	Attrs attrs;
};

/*
 * The arrays are stb_ds arrays. An output can be any value in scope: the writer adds an Identity where ONNX requires
 * one.
 */
struct Graph {
	Graph *parent;
	Value **inputs, **outputs;
	Node **nodes;      /* in topological order */
	Node **group_ends; /* of the main graph only: the nodes that end_node_group() has marked, in any body too */
};

typedef struct {
	int opset;
	Graph *graph;
	const char **output_names; /* one for each output of `graph` */
	Symbols *symbols;
	Metadata *metadata;
	SourceFile *side_files;
	SourceFile **weight_files; /* the files that weights refer to, or that constants were computed from */
} Model;

Model *model_new(int opset);
Value *value_new(Type type);
Value *make_constant_value(const Tensor *tensor);
/* Copies `inputs` and `attrs`, including list attributes. The outputs are untyped, and the node is in no graph. */
Node *node_new(Opcode opcode, Values inputs, Attrs attrs, int output_count);
Values values_new(int count);
Values copy_values(Values values);
/* A list of one value, or an empty list if `value` is nullptr. */
Values wrap_value(Value *value);
/* Appends `node` to `graph`. The caller must remove it from its previous graph, if any. */
void add_to_graph(Graph *graph, Node *node);

/* Visits each attribute of the node that holds a graph. */
#define for_each_body(body, node)                                                                                      \
	for (const Attr *(body) = find_next_body(node, (node)->attrs.at); (body);                                      \
	     (body) = find_next_body(node, (body) + 1))

static inline const Attr *find_next_body(const Node *node, const Attr *attr)
{
	for (; attr < node->attrs.at + node->attrs.count; attr++)
		if (attr->kind == ATTR_GRAPH)
			return attr;
	return nullptr;
}

static inline Opcode get_opcode(const Node *node)
{
	return node ? node->opcode : NO_OPCODE;
}

static inline const char *get_op_name(const Node *node)
{
	return node->opcode ? get_opcode_name(node->opcode) : node->custom_op;
}

/* These three are false if `node` is nullptr. */
static inline bool has_opcode(const Node *node, Opcode opcode)
{
	return node && node->opcode == opcode;
}

#define has_any_opcode(node, ...) contains_opcode(OPCODES(__VA_ARGS__), get_opcode(node))

/* Whether the op has any of `traits`. */
static inline bool has_trait(const Node *node, OpTraits traits)
{
	return node && opcode_traits[node->opcode] & traits;
}

static inline bool is_produced_in(const Value *value, const Graph *graph)
{
	return value && value->producer && value->producer->graph == graph;
}

/* nullptr if the input is absent. */
static inline Value *get_input(const Node *node, int index)
{
	return index < node->inputs.count ? node->inputs.at[index] : nullptr;
}

/* nullptr if `node` has no attribute `name`. An attribute of another `kind` is an error. */
Attr *find_attr(const Node *node, const char *name, AttrKind kind);
int64_t get_int_attr(const Node *node, const char *name, int64_t default_value);
double get_float_attr(const Node *node, const char *name, double default_value);
const char *get_string_attr(const Node *node, const char *name, const char *default_value);
Ints get_ints_attr(const Node *node, const char *name);
void set_attr(Node *node, Attr attr);

static inline Graph *get_branch(const Node *node, bool condition)
{
	return find_attr(node, condition ? "then_branch" : "else_branch", ATTR_GRAPH)->graph;
}

/* Whether the value is a constant and, if so, its elements. */
bool try_get_ints(const Value *value, Ints *numbers);
/* Whether the value is a constant with one element and, if so, that element. */
bool try_get_int(const Value *value, int64_t *number);
bool try_get_float(const Value *value, double *number);
/* Whether `value` is a constant whose every element is `number`. */
bool is_filled_with(const Value *value, double number);
/* Whether `operand` is a constant for which op(x, operand) has the elements of x, apart from broadcasting. */
bool is_identity_operand(Opcode opcode, const Value *operand);

typedef SIDE_TABLE(int) UseCounts;

/* Removes the nodes that no output depends on, including those in bodies. */
void eliminate_dead_nodes(Model *model);
/* The same, and overwrites `counts` with the number of uses of each value. */
void count_live_uses(Model *model, UseCounts *counts);

/* Ends a group: the nodes that one Paddle op has added to `graph`. */
void end_node_group(Graph *graph);
/* Sorts each group topologically, independently of the order of creation, and removes dead nodes. */
void sort_nodes_topologically(Model *model);
