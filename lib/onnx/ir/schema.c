#include "onnx/ir/schema.h"

/* One version of an op. It applies from the opset `since` until the next version. */
typedef struct {
	int since;
	/* One character each: x is required, ? is optional and * is variadic. nullptr if the op is removed. */
	const char *inputs, *outputs;
	/* Tokens such as "axis:i", or "to!i" if required. The last character is from KIND_CODES. */
	const char *attrs;
} Schema;

/* In the order of AttrKind. */
#define KIND_CODES "fistgFIS"

#define VERSIONS(...) ((const Schema[]){ __VA_ARGS__, {} })

static const Schema *const schemas[OPCODE_END] = {
#include "onnx/ir/schemas.inc"
};

int get_first_opset(Opcode opcode)
{
	return schemas[opcode]->since;
}

static const Schema *find_schema(const Node *node, int opset)
{
	const Schema *version = schemas[node->opcode];

	if (!version)
		raise_error("ONNX has no op %s; a custom op needs a domain", get_op_name(node));
	if (version->since > opset)
		raise_error("%s needs opset %d, and the model has opset %d", get_op_name(node), version->since, opset);
	while (version[1].since && version[1].since <= opset)
		version++;
	if (!version->inputs)
		raise_error("opset %d has no op %s", opset, get_op_name(node));
	return version;
}

static const char *format_count_range(int min, int max)
{
	if (max == MAX_LIST_LENGTH)
		return format("%d or more", min);
	return min == max ? format("%d", min) : format("%d to %d", min, max);
}

static void check_values(const Node *node, Values values, const char *signature, const char *role)
{
	int length = (int)strlen(signature), min = length;
	bool is_variadic = length && signature[length - 1] == '*';
	int max = is_variadic ? MAX_LIST_LENGTH : length;

	min -= is_variadic;
	while (!is_variadic && min && signature[min - 1] == '?')
		min--;
	if (values.count < min || values.count > max)
		raise_error("%s has %d %s%s, but takes %s", get_op_name(node), values.count, role,
		            values.count == 1 ? "" : "s", format_count_range(min, max));
	for (int i = 0; i < values.count; i++)
		if (!values.at[i] && (i >= length || signature[i] != '?'))
			raise_error("%s %d of %s is left out, but is not optional", role, i, get_op_name(node));
}

static const Attr *find_attr_by_name(const Node *node, const char *name, size_t length)
{
	for (int i = 0; i < node->attrs.count; i++)
		if (strncmp(node->attrs.at[i].name, name, length) == 0 && !node->attrs.at[i].name[length])
			return &node->attrs.at[i];
	return nullptr;
}

static bool is_attr_in_schema(const Schema *schema, const Attr *attr)
{
	char kind = KIND_CODES[attr->kind];

	return find_token(schema->attrs, format("%s:%c", attr->name, kind)) >= 0 ||
	       find_token(schema->attrs, format("%s!%c", attr->name, kind)) >= 0;
}

[[noreturn]] static void reject_attrs(const Node *node, const Schema *schema, int opset)
{
	for (int i = 0; i < node->attrs.count; i++)
		if (!is_attr_in_schema(schema, &node->attrs.at[i]))
			raise_error("%s has no attribute %s at opset %d", get_op_name(node), node->attrs.at[i].name,
			            opset);
	raise_error("%s has an attribute twice", get_op_name(node));
}

static void check_attrs(const Node *node, const Schema *schema, int opset)
{
	int matched_count = 0;

	for (const char *token = schema->attrs, *end; *token; token = end + (*end == ' ')) {
		end = strchrnul(token, ' ');

		int length = (int)(end - token) - 2;
		const Attr *attr = find_attr_by_name(node, token, (size_t)length);

		if (!attr && token[length] == '!')
			raise_error("%s needs the attribute %.*s", get_op_name(node), length, token);
		if (attr && KIND_CODES[attr->kind] != end[-1])
			raise_error("attribute %s of %s has the wrong type", attr->name, get_op_name(node));
		matched_count += attr != nullptr;
	}
	if (matched_count < node->attrs.count)
		reject_attrs(node, schema, opset);
}

static void check_body(const Node *node, const char *name, int input_count, int output_count)
{
	const Graph *body = find_attr(node, name, ATTR_GRAPH)->graph;

	if (arrlen(body->inputs) != input_count || arrlen(body->outputs) != output_count)
		raise_error("the %s of this %s has %td inputs and %td outputs, but needs %d and %d", name,
		            get_op_name(node), arrlen(body->inputs), arrlen(body->outputs), input_count, output_count);
}

static void check_bodies(const Node *node)
{
	if (has_opcode(node, ONNX_IF)) {
		check_body(node, "then_branch", 0, node->outputs.count);
		check_body(node, "else_branch", 0, node->outputs.count);
	} else if (has_opcode(node, ONNX_LOOP)) {
		int carried_count = node->inputs.count - 2;

		if (node->outputs.count < carried_count)
			raise_error("Loop carries %d values, but has %d outputs", carried_count, node->outputs.count);
		check_body(node, "body", 2 + carried_count, 1 + node->outputs.count);
	} else if (has_opcode(node, ONNX_SCAN) || has_opcode(node, ONNX_SEQUENCE_MAP)) {
		check_body(node, "body", node->inputs.count, node->outputs.count);
	}
}

static void check_custom_node(const Node *node)
{
	struct {
		const char *key;
		bool value;
	} *seen = nullptr;

	for (int i = 0; i < node->attrs.count; i++) {
		if (shget(seen, node->attrs.at[i].name))
			raise_error("%s has an attribute twice", get_op_name(node));
		shput(seen, node->attrs.at[i].name, true);
	}
}

static const Schema *check_signature(const Node *node, int opset)
{
	const Schema *schema = find_schema(node, opset);

	check_values(node, node->inputs, schema->inputs, "input");
	check_values(node, node->outputs, schema->outputs, "output");
	return schema;
}

void check_arity(const Node *node, int opset)
{
	check_signature(node, opset);
}

void check_node(const Node *node, int opset)
{
	if (node->domain) {
		check_custom_node(node);
		return;
	}
	check_attrs(node, check_signature(node, opset), opset);
	check_bodies(node);
	if (node->attrs.count != 1 && !node->inputs.count && has_opcode(node, ONNX_CONSTANT))
		raise_error("Constant has %d attributes, but takes one", node->attrs.count);
}
