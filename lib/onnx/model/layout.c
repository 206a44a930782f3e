#include "onnx/model/layout.h"

/* Shape inference reads small tensors, such as a Reshape's, and can't reach external ones. */
constexpr int MIN_EXTERNAL_BYTES = 1024;
constexpr int FLOAT8_IR_VERSION = 9;

/* An older version copies each nested message to a buffer, and would read a Payload as if it were the data. */
#define MIN_PROTOBUF_C_VERSION 1004000
#if PROTOBUF_C_VERSION_NUMBER < MIN_PROTOBUF_C_VERSION
#error "protobuf-c 1.4.0 or later is needed"
#endif

static int get_min_ir_version(int opset)
{
	static const int first_opsets[] = {
		[5] = 10, [6] = 11, [7] = 12, [8] = 15, [9] = 19, [10] = 21, [11] = 23, [12] = 24, [13] = 25, [14] = 28,
	};
	int version = countof(first_opsets) - 1;

	while (first_opsets[version] > opset)
		version--;
	return version;
}

static OpsetProto *create_opset_proto(const char *domain, int version)
{
	OpsetProto *opset = NEW_MESSAGE(get_default_arena(), operator_set_id_proto);

	opset->domain = (char *)domain;
	opset->has_version = true;
	opset->version = version;
	return opset;
}

static EntryProto *create_entry_proto(const char *key, const char *value)
{
	EntryProto *entry = NEW_MESSAGE(get_default_arena(), string_string_entry_proto);

	entry->key = (char *)require_utf8(key);
	entry->value = (char *)require_utf8(value);
	return entry;
}

/* ONNX allows a key once, so the last value is used. */
static void add_metadata(ModelProto *proto, const Metadata *entries)
{
	Metadata *latest = nullptr;

	for_each(entry, entries)
		shput(latest, entry->key, entry->value);
	for (ptrdiff_t i = 0; i < shlen(latest); i++)
		arrput(proto->metadata_props, create_entry_proto(latest[i].key, latest[i].value));
	proto->n_metadata_props = arrlenu(proto->metadata_props);
}

static void add_initializers(Layout *layout, WeightReader *weights)
{
	GraphProto *graph = layout->proto->graph;
	Value **values = layout->names.initializers;

	arrsetlen(layout->payloads, arrlenu(values));
	graph->initializer = NEW_ARRAY(TensorProto *, arrlen(values));
	for_each(payload, layout->payloads) {
		const Value *value = values[payload - layout->payloads];

		*payload = (Payload){ value, .size = count_bytes(&value->type), .offset = -1 };
		if (!value->constant)
			payload->start = locate_weight(weights, value);
		payload->proto = create_tensor_proto(get_default_arena(), &value->type,
		                                     value->constant ? value->constant->data : payload);
		payload->proto->name = (char *)value->name;
		graph->initializer[graph->n_initializer++] = payload->proto;
	}
}

/* Above 4 GiB protobuf-c undercounts by a few bytes, but such a size is far over the limit anyway. */
static void update_model_size(Layout *layout)
{
	layout->model_size = (int64_t)protobuf_c_message_get_packed_size(&layout->proto->base);
}

static void check_ranks(Value **values, const char *role)
{
	for_each(value, values)
		if ((*value)->type.rank == UNKNOWN_RANK && !(*value)->type.is_sequence)
			raise_error("%s '%s' has no rank, which ONNX needs of a model's %ss; give it a shape", role,
			            (*value)->name, role);
}

Layout compute_layout(const Model *model, Names names, WeightReader *weights)
{
	Packer packer = { .names = names };
	ModelProto *proto = NEW_MESSAGE(get_default_arena(), model_proto);
	Layout layout = { .proto = proto, .names = names };

	if (protobuf_c_version_number() < MIN_PROTOBUF_C_VERSION)
		raise_error("libprotobuf-c %s is too old; install 1.4.0 or later", protobuf_c_version());
	check_ranks(model->graph->inputs, "input");
	check_ranks(model->graph->outputs, "output");
	proto->producer_name = "pir2onnx";
	proto->producer_version = VERSION;
	proto->graph = create_graph_proto(get_default_arena(), &packer, model->graph, "main");
	packer_free(&packer);
	for_each(value, names.initializers)
		packer.has_float8 |= is_float8((*value)->type.dtype);
	proto->has_ir_version = true;
	proto->ir_version = max_int(get_min_ir_version(model->opset), packer.has_float8 ? FLOAT8_IR_VERSION : 0);
	arrput(proto->opset_import, create_opset_proto("", model->opset));
	for_each(domain, names.domains)
		arrput(proto->opset_import, create_opset_proto(*domain, 1));
	proto->n_opset_import = arrlenu(proto->opset_import);
	add_metadata(proto, model->metadata);
	add_initializers(&layout, weights);
	update_model_size(&layout);
	return layout;
}

void use_external_data(Layout *layout, const char *name)
{
	layout->data_location = create_entry_proto("location", name);
	for_each(payload, layout->payloads) {
		TensorProto *proto = payload->proto;

		if (payload->size < MIN_EXTERNAL_BYTES)
			continue;
		payload->offset = checked_add(layout->data_size, EXTERNAL_ALIGNMENT - 1) / EXTERNAL_ALIGNMENT *
		                  EXTERNAL_ALIGNMENT;
		layout->data_size = checked_add(payload->offset, payload->size);

		EntryProto *entries[] = { layout->data_location,
			                  create_entry_proto("offset", format("%" PRId64, payload->offset)),
			                  create_entry_proto("length", format("%" PRId64, payload->size)) };

		proto->external_data = arena_memdup(entries, sizeof entries);
		proto->n_external_data = countof(entries);
		proto->has_raw_data = false;
		proto->has_data_location = true;
		proto->data_location = ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL;
	}
	update_model_size(layout);
	if (layout->model_size > MAX_MODEL_BYTES)
		raise_error("the graph takes more than 2 GiB even without its large tensors, which ONNX can't hold");
}

void rename_external_data(Layout *layout, const char *name)
{
	layout->data_location->value = (char *)name;
	update_model_size(layout);
}
