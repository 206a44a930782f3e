#include "onnx/serialize/unpack.h"

#include "onnx/ir/schema.h"
#include "onnx/serialize/names.h"

typedef struct {
	Value *value;
	const Graph *graph;
} Definition;

void unpacker_free(Unpacker *unpacker)
{
	for (size_t depth = 0; depth < countof(unpacker->scratch); depth++)
		arena_free(&unpacker->scratch[depth]);
}

const char *copy_name(const char *name)
{
	return name ? copy_string(name, strlen(name)) : "";
}

const char *unpack_string(Bytes bytes)
{
	if (bytes.len && memchr(bytes.data, 0, bytes.len))
		raise_error("a string contains a NUL byte");
	return copy_string((const char *)bytes.data, bytes.len);
}

static int check_list_length(size_t count)
{
	if (count > MAX_LIST_LENGTH)
		raise_error("a list of %zu items exceeds the limit of %d", count, MAX_LIST_LENGTH);
	return (int)count;
}

static DType check_dtype(int64_t number)
{
	if (number < 0 || number >= DTYPE_END || !get_dtype_size((DType)number))
		raise_error("ONNX element type %" PRId64 " is not supported", number);
	return (DType)number;
}

static Dim check_dim(int64_t size)
{
	if (size < 0)
		raise_error("a tensor has the size %" PRId64, size);
	return size;
}

Type make_static_type(int64_t dtype, const int64_t *dims, size_t rank)
{
	Type type = { .dtype = check_dtype(dtype) };

	for (size_t axis = 0; axis < rank; axis++)
		append_dim(&type, check_dim(dims[axis]));
	return type;
}

/* The elements as the message holds them. Types narrower than 32 bits take an int32 each, unless they are raw. */
typedef struct {
	const void *data;
	size_t count, element_size;
} StoredElements;

static StoredElements get_stored_elements(const TensorProto *proto, DType dtype)
{
	if (proto->has_raw_data)
		return (StoredElements){ proto->raw_data.data, proto->raw_data.len, 1 };
	switch (dtype) {
	case DTYPE_FLOAT32:
	case DTYPE_COMPLEX64:
		return (StoredElements){ proto->float_data, proto->n_float_data, sizeof(float) };
	case DTYPE_FLOAT64:
	case DTYPE_COMPLEX128:
		return (StoredElements){ proto->double_data, proto->n_double_data, sizeof(double) };
	case DTYPE_INT64:
		return (StoredElements){ proto->int64_data, proto->n_int64_data, sizeof(int64_t) };
	case DTYPE_UINT32:
	case DTYPE_UINT64:
		return (StoredElements){ proto->uint64_data, proto->n_uint64_data, sizeof(uint64_t) };
	default:
		return (StoredElements){ proto->int32_data, proto->n_int32_data, sizeof(int32_t) };
	}
}

Tensor *unpack_tensor(const TensorProto *proto)
{
	if (!proto || proto->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL)
		raise_error("a tensor does not hold its data");
	Type type = make_static_type(proto->data_type, proto->dims, proto->n_dims);
	StoredElements elements = get_stored_elements(proto, type.dtype);
	size_t element_size = (size_t)min_int((int64_t)elements.element_size, get_dtype_size(type.dtype)),
	       size = elements.count * element_size;

	if ((int64_t)size != count_bytes(&type))
		raise_error("a tensor of type %s holds %zu bytes", format_type(&type), size);
	Tensor *tensor = tensor_new(&type);

	if (element_size < elements.element_size)
		for (size_t i = 0; i < elements.count; i++)
			memcpy((char *)tensor->data + i * element_size,
			       (const char *)elements.data + i * elements.element_size, element_size);
	else if (size)
		memcpy(tensor->data, elements.data, size);
	return tensor;
}

Dim make_dynamic_dim(Unpacker *unpacker, const char *name)
{
	return *get_string_or_empty(name) ? dim_from_name(unpacker->model->symbols, name)
	                                  : dim_new_unknown(unpacker->model->symbols, 0);
}

static Dim unpack_dim(Unpacker *unpacker, const DimProto *dim)
{
	return dim->has_dim_value ? check_dim(dim->dim_value) : make_dynamic_dim(unpacker, dim->dim_param);
}

Type unpack_type(Unpacker *unpacker, const TypeProto *proto)
{
	Type type = { .rank = UNKNOWN_RANK, .is_sequence = proto && proto->sequence_type };

	if (!proto)
		return type;
	if (type.is_sequence)
		proto = UNPACK(&unpacker->scratch[unpacker->depth], type_proto, proto->sequence_type->elem_type);
	if (!proto->tensor_type)
		raise_error("a type is neither a tensor nor a sequence of tensors");
	type.dtype = check_dtype(proto->tensor_type->elem_type);

	const ShapeProto *shape = proto->tensor_type->shape;

	if (shape)
		type.rank = 0;
	for (size_t axis = 0; shape && axis < shape->n_dim; axis++)
		append_dim(&type, unpack_dim(unpacker, shape->dim[axis]));
	return type;
}

/* A name that a finished body defined is out of scope, and can be defined again. */
static bool is_in_scope(const Unpacker *unpacker, const Definition *definition)
{
	for (const Graph *graph = unpacker->graph; definition && graph; graph = graph->parent)
		if (graph == definition->graph)
			return true;
	return false;
}

void define_value(Unpacker *unpacker, const char *name, Value *value)
{
	if (!*get_string_or_empty(name))
		raise_error("a value has no name");
	value->name = name;

	void **slot = name_map_get_slot(&unpacker->definitions, value->name);

	if (is_in_scope(unpacker, *slot))
		raise_error("value '%s' is defined twice", name);
	*slot = arena_memdup(&(Definition){ value, unpacker->graph }, sizeof(Definition));
}

Value *find_value(Unpacker *unpacker, const char *name)
{
	const Definition *definition = name_map_get(&unpacker->definitions, get_string_or_empty(name));

	if (!is_in_scope(unpacker, definition))
		raise_error("value '%s' is not defined before it is read: it is missing, comes later, or is part of a "
		            "cycle",
		            get_string_or_empty(name));
	return definition->value;
}

void add_input(Unpacker *unpacker, const char *name, Type type)
{
	Value *value = value_new(type);

	define_value(unpacker, name, value);
	arrput(unpacker->graph->inputs, value);
}

bool add_output(Unpacker *unpacker, Value *value)
{
	arrput(unpacker->graph->outputs, value);
	/* A body may already have the value as an output, with a less precise type. */
	return !value->type.dtype || (is_produced_in(value, unpacker->graph) && !value->is_declared);
}

void unpack_output(Unpacker *unpacker, const char *name, const TypeProto *type)
{
	Value *value = find_value(unpacker, name);

	if (add_output(unpacker, value))
		value->type = unpack_type(unpacker, type);
}

void declare_type(Unpacker *unpacker, const char *name, const TypeProto *type)
{
	Value *value = find_value(unpacker, name);

	/* Inputs and initializers already have types, and a body's annotation of an outer value holds only in that
	 * body. */
	if (!is_produced_in(value, unpacker->graph) || !type)
		return;
	value->type = unpack_type(unpacker, type);
	value->is_declared = true;
}

void begin_unpacked_body(Unpacker *unpacker)
{
	if (unpacker->depth == MAX_BODY_DEPTH)
		raise_error("loops and branches are nested more than %d deep", MAX_BODY_DEPTH);
	Graph *body = NEW(Graph);

	body->parent = unpacker->graph;
	unpacker->graph = body;
	unpacker->depth++;
}

Graph *end_unpacked_body(Unpacker *unpacker)
{
	Graph *body = unpacker->graph;

	unpacker->graph = body->parent;
	unpacker->depth--;
	return body;
}

static Graph *unpack_body(Unpacker *unpacker, const GraphProto *proto)
{
	if (!proto)
		raise_error("a body is missing");
	begin_unpacked_body(unpacker);

	Arena *scratch = &unpacker->scratch[unpacker->depth];

	for (size_t i = 0; i < proto->n_input; i++)
		add_input(unpacker, copy_name(proto->input[i]->name), unpack_type(unpacker, proto->input[i]->type));
	for (size_t i = 0; i < proto->n_initializer; i++)
		define_value(unpacker, copy_name(proto->initializer[i]->name),
		             make_constant_value(unpack_tensor(proto->initializer[i])));
	for (size_t i = 0; i < proto->n_node; i++) {
		unpack_node(unpacker, UNPACK(scratch, node_proto, proto->node[i]));
		arena_reset(scratch);
	}
	for (size_t i = 0; i < proto->n_value_info; i++)
		declare_type(unpacker, proto->value_info[i]->name, proto->value_info[i]->type);
	for (size_t i = 0; i < proto->n_output; i++)
		unpack_output(unpacker, proto->output[i]->name, proto->output[i]->type);
	return end_unpacked_body(unpacker);
}

static Floats unpack_floats(const AttributeProto *proto)
{
	double *numbers = NEW_ARRAY(double, proto->n_floats);

	for (size_t i = 0; i < proto->n_floats; i++)
		numbers[i] = proto->floats[i];
	return (Floats){ numbers, (int)proto->n_floats };
}

static Strings unpack_strings(const AttributeProto *proto)
{
	const char **texts = NEW_ARRAY(const char *, proto->n_strings);

	for (size_t i = 0; i < proto->n_strings; i++)
		texts[i] = unpack_string(proto->strings[i]);
	return (Strings){ texts, (int)proto->n_strings };
}

static Attr unpack_attr(Unpacker *unpacker, const AttributeProto *proto)
{
	const char *name = copy_name(proto->name);

	if (!*name)
		raise_error("an attribute has no name");
	check_value_field(proto);
	switch (proto->type) {
	case ATTRIBUTE_TYPE(FLOAT):
		return FLOAT_ATTR(name, proto->f);
	case ATTRIBUTE_TYPE(INT):
		return INT_ATTR(name, proto->i);
	case ATTRIBUTE_TYPE(STRING):
		return STRING_ATTR(name, unpack_string(proto->s));
	case ATTRIBUTE_TYPE(TENSOR):
		return TENSOR_ATTR(name, unpack_tensor(proto->t));
	case ATTRIBUTE_TYPE(GRAPH):
		return GRAPH_ATTR(name, unpack_body(unpacker, proto->g));
	case ATTRIBUTE_TYPE(FLOATS):
		return FLOATS_ATTR(name, unpack_floats(proto));
	case ATTRIBUTE_TYPE(INTS):
		return INTS_ATTR(name, ((Ints){ arena_memdup(proto->ints, proto->n_ints * sizeof *proto->ints),
		                                (int)proto->n_ints }));
	case ATTRIBUTE_TYPE(STRINGS):
		return STRINGS_ATTR(name, unpack_strings(proto));
	default:
		raise_error("attribute %s is of ONNX type %d, which is not supported", name, (int)proto->type);
	}
}

/* Adjacent nodes usually have the same scope, and then share the string. */
static const char *extract_scope(Unpacker *unpacker, const char *name)
{
	size_t length = get_scope_length(name);

	if (length && (!unpacker->scope || strncmp(unpacker->scope, name, length) != 0 || unpacker->scope[length]))
		unpacker->scope = copy_string(name, length);
	return length ? unpacker->scope : nullptr;
}

void append_checked_node(Unpacker *unpacker, Node *node)
{
	node->scope = node->name ? extract_scope(unpacker, node->name) : nullptr;
	node->graph = unpacker->graph;
	check_node(node, unpacker->model->opset);
	arrput(unpacker->graph->nodes, node);
}

void set_node_op(Node *node, const char *domain, const char *op_type)
{
	if (*domain && !is_same_string(domain, "ai.onnx"))
		node->domain = copy_name(domain);
	else
		node->opcode = find_opcode(op_type);
	if (!node->opcode)
		node->custom_op = copy_name(op_type);
}

static Node *create_empty_node(const NodeProto *proto)
{
	size_t output_count = proto->n_output;

	while (output_count && !*proto->output[output_count - 1])
		output_count--;
	Node *node = node_new(NO_OPCODE, NO_VALUES, NO_ATTRS, check_list_length(output_count));

	set_node_op(node, get_string_or_empty(proto->domain), get_string_or_empty(proto->op_type));
	if (*get_string_or_empty(proto->name))
		node->name = copy_name(proto->name);
	return node;
}

void unpack_node(Unpacker *unpacker, const NodeProto *proto)
{
	const Node *outer = unpacker->node;
	Node *node = create_empty_node(proto);

	unpacker->node = node;
	if (!*get_op_name(node))
		raise_error("has no op type");
	if (node->domain && is_same_string(node->domain, STREAM_DOMAIN))
		raise_error("a body can hold nothing but nodes");
	node->inputs = values_new(check_list_length(proto->n_input));
	for (int i = 0; i < node->inputs.count; i++)
		node->inputs.at[i] = *proto->input[i] ? find_value(unpacker, proto->input[i]) : nullptr;
	node->attrs = (Attrs){ NEW_ARRAY(Attr, check_list_length(proto->n_attribute)), (int)proto->n_attribute };
	for (int i = 0; i < node->attrs.count; i++)
		node->attrs.at[i] = unpack_attr(unpacker, proto->attribute[i]);
	for (int i = 0; i < node->outputs.count; i++)
		if (*proto->output[i])
			define_value(unpacker, copy_name(proto->output[i]), node->outputs.at[i]);
	append_checked_node(unpacker, node);
	unpacker->node = outer;
}
