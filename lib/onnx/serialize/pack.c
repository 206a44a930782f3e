#include "onnx/serialize/pack.h"

#include "onnx/eval/lazy_constant.h"

#define NEW_POINTERS(arena, count) arena_alloc(arena, (size_t)(count), sizeof(void *))

void packer_free(Packer *packer)
{
	for (size_t depth = 0; depth < countof(packer->scratch); depth++)
		arena_free(&packer->scratch[depth]);
}

static ShapeProto *create_shape_proto(Arena *arena, const Type *type, struct DimName *dim_names)
{
	ShapeProto *shape = NEW_MESSAGE(arena, tensor_shape_proto);

	shape->dim = NEW_POINTERS(arena, type->rank);
	for (int axis = 0; axis < type->rank; axis++) {
		DimProto *dim = NEW_MESSAGE(arena, tensor_shape_proto__dimension);

		dim->dim_value = type->dims[axis];
		dim->has_dim_value = dim->dim_value >= 0;
		if (!dim->has_dim_value && dim_names)
			dim->dim_param = (char *)hmget(dim_names, type->dims[axis]);
		shape->dim[shape->n_dim++] = dim;
	}
	return shape;
}

TypeProto *create_type_proto(Arena *arena, const Type *type, struct DimName *dim_names)
{
	TypeProto *tensor = NEW_MESSAGE(arena, type_proto);

	tensor->tensor_type = NEW_MESSAGE(arena, type_proto__tensor);
	tensor->tensor_type->has_elem_type = true;
	tensor->tensor_type->elem_type = (int32_t)type->dtype;
	if (type->rank != UNKNOWN_RANK)
		tensor->tensor_type->shape = create_shape_proto(arena, type, dim_names);
	if (!type->is_sequence)
		return tensor;

	TypeProto *sequence = NEW_MESSAGE(arena, type_proto);

	sequence->sequence_type = NEW_MESSAGE(arena, type_proto__sequence);
	sequence->sequence_type->has_elem_type = true;
	sequence->sequence_type->elem_type = pack_message(arena, &tensor->base);
	return sequence;
}

TensorProto *create_tensor_proto(Arena *arena, const Type *type, const void *data)
{
	TensorProto *tensor = NEW_MESSAGE(arena, tensor_proto);

	tensor->n_dims = (size_t)type->rank;
	tensor->dims = (int64_t *)type->dims;
	tensor->has_data_type = true;
	tensor->data_type = (int32_t)type->dtype;
	tensor->has_raw_data = data != nullptr;
	tensor->raw_data = (Bytes){ (size_t)count_bytes(type), (uint8_t *)data };
	return tensor;
}

AttributeProto *create_attribute_proto(Arena *arena, const Attr *attr)
{
	static const Onnx__AttributeProto__AttributeType types[] = {
		[ATTR_FLOAT] = ATTRIBUTE_TYPE(FLOAT),   [ATTR_INT] = ATTRIBUTE_TYPE(INT),
		[ATTR_STRING] = ATTRIBUTE_TYPE(STRING), [ATTR_TENSOR] = ATTRIBUTE_TYPE(TENSOR),
		[ATTR_GRAPH] = ATTRIBUTE_TYPE(GRAPH),   [ATTR_FLOATS] = ATTRIBUTE_TYPE(FLOATS),
		[ATTR_INTS] = ATTRIBUTE_TYPE(INTS),     [ATTR_STRINGS] = ATTRIBUTE_TYPE(STRINGS),
	};
	AttributeProto *proto = NEW_MESSAGE(arena, attribute_proto);

	proto->name = (char *)attr->name;
	proto->has_type = true;
	proto->type = types[attr->kind];
	switch (attr->kind) {
	case ATTR_FLOAT:
		proto->has_f = true;
		proto->f = (float)attr->real;
		break;
	case ATTR_INT:
		proto->has_i = true;
		proto->i = attr->integer;
		break;
	case ATTR_STRING:
		proto->has_s = true;
		proto->s = wrap_string(attr->string);
		break;
	case ATTR_TENSOR:
		proto->t = create_tensor_proto(arena, &attr->tensor->type, attr->tensor->data);
		break;
	case ATTR_FLOATS:
		proto->floats = arena_alloc(arena, (size_t)attr->reals.count, sizeof *proto->floats);
		for (int i = 0; i < attr->reals.count; i++)
			proto->floats[proto->n_floats++] = (float)attr->reals.at[i];
		break;
	case ATTR_INTS:
		proto->n_ints = (size_t)attr->integers.count;
		proto->ints = (int64_t *)attr->integers.at;
		break;
	case ATTR_STRINGS:
		proto->strings = arena_alloc(arena, (size_t)attr->strings.count, sizeof *proto->strings);
		for (int i = 0; i < attr->strings.count; i++)
			proto->strings[proto->n_strings++] = wrap_string(attr->strings.at[i]);
		break;
	case ATTR_GRAPH:
		break;
	}
	return proto;
}

static char **list_value_names(Arena *arena, Values values)
{
	char **names = NEW_POINTERS(arena, values.count);

	for (int i = 0; i < values.count; i++) {
		names[i] = values.at[i] ? (char *)values.at[i]->name : "";
		if (!names[i])
			raise_internal_error("a node reads a value that nothing in its graph defines");
	}
	return names;
}

Values trim_absent_inputs(const Node *node)
{
	Values inputs = node->inputs;

	/* Loop lists its trip count and condition even when they are absent. */
	while (inputs.count > (has_opcode(node, ONNX_LOOP) ? 2 : 0) && !inputs.at[inputs.count - 1])
		inputs.count--;
	return inputs;
}

const Tensor *compute_inline_tensor(WeightReader *weights, int opset, const Value *value, Arena *arena)
{
	if (!value->constant && !value->weight->lazy_value)
		return nullptr;
	const Tensor *tensor = compute_tensor(weights, opset, value, arena);

	if (!tensor)
		raise_internal_error("weight '%s' can't be computed", value->name);
	return tensor;
}

Bytes pack_node(Arena *arena, Packer *packer, const Node *node)
{
	Arena *scratch = &packer->scratch[packer->depth++];
	NodeProto proto = ONNX__NODE_PROTO__INIT;
	Values inputs = trim_absent_inputs(node);

	proto.n_input = (size_t)inputs.count;
	proto.input = list_value_names(scratch, inputs);
	proto.n_output = (size_t)node->outputs.count;
	proto.output = list_value_names(scratch, node->outputs);
	proto.name = (char *)node->name;
	proto.op_type = (char *)get_op_name(node);
	proto.domain = (char *)node->domain;
	proto.attribute = NEW_POINTERS(scratch, node->attrs.count);
	for (int i = 0; i < node->attrs.count; i++) {
		const Attr *attr = &node->attrs.at[i];

		proto.attribute[proto.n_attribute++] = create_attribute_proto(scratch, attr);
		if (attr->kind == ATTR_TENSOR)
			packer->has_float8 |= is_float8(attr->tensor->type.dtype);
		if (attr->kind == ATTR_GRAPH)
			proto.attribute[i]->g = create_graph_proto(scratch, packer, attr->graph,
			                                           format("%s.%s", node->name, attr->name));
	}
	Bytes bytes = pack_message(arena, &proto.base);

	arena_reset(scratch);
	packer->depth--;
	return bytes;
}

static ValueInfoProto *create_value_info(Arena *arena, Packer *packer, const Value *value, struct DimName *dim_names)
{
	ValueInfoProto *info = NEW_MESSAGE(arena, value_info_proto);

	info->name = (char *)value->name;
	packer->has_float8 |= is_float8(value->type.dtype);
	if (value->type.dtype)
		info->type = create_type_proto(arena, &value->type, dim_names);
	return info;
}

static ValueInfoProto **create_value_infos(Arena *arena, Packer *packer, Value **values, struct DimName *dim_names)
{
	ValueInfoProto **infos = NEW_POINTERS(arena, arrlen(values));

	for_each(value, values)
		infos[value - values] = create_value_info(arena, packer, *value, dim_names);
	return infos;
}

GraphProto *create_graph_proto(Arena *arena, Packer *packer, const Graph *graph, const char *name)
{
	GraphProto *proto = NEW_MESSAGE(arena, graph_proto);
	/* The dims of a body's inputs and outputs can change with each iteration. */
	struct DimName *io_dim_names = packer->depth == 0 ? packer->names.dim_names : nullptr;

	proto->name = (char *)name;
	proto->n_input = arrlenu(graph->inputs);
	proto->input = create_value_infos(arena, packer, graph->inputs, io_dim_names);
	proto->n_output = arrlenu(graph->outputs);
	proto->output = create_value_infos(arena, packer, graph->outputs, io_dim_names);
	proto->node = arena_alloc(arena, arrlenu(graph->nodes), sizeof *proto->node);
	for_each(node, graph->nodes) {
		Values outputs = (*node)->outputs;

		proto->node[proto->n_node++] = pack_node(arena, packer, *node);
		for (int i = 0; i < outputs.count; i++)
			if (has_type_annotation(outputs.at[i]))
				arrput(proto->value_info,
				       create_value_info(arena, packer, outputs.at[i], packer->names.dim_names));
	}
	proto->n_value_info = arrlenu(proto->value_info);
	return proto;
}
