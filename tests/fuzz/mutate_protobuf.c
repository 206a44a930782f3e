/* Mutates one field of an ONNX message, found through protobuf-c's descriptors. */
#include "fuzz.h"
#include "onnx/ir/opcode.h"

typedef struct {
	char *message;
	const ProtobufCFieldDescriptor *field;
	size_t index;
} MutationSite;

static size_t get_item_size(const ProtobufCFieldDescriptor *field)
{
	switch (field->type) {
	case PROTOBUF_C_TYPE_BYTES:
		return sizeof(Bytes);
	case PROTOBUF_C_TYPE_INT32:
	case PROTOBUF_C_TYPE_ENUM:
	case PROTOBUF_C_TYPE_FLOAT:
		return 4;
	default:
		return 8;
	}
}

static bool is_repeated(MutationSite site)
{
	return site.field->label == PROTOBUF_C_LABEL_REPEATED;
}

/* The length of a repeated field, or the presence flag of an optional field that is not a pointer. */
static void *get_quantifier(MutationSite site)
{
	return site.message + site.field->quantifier_offset;
}

static void *get_item_address(MutationSite site)
{
	char *member = site.message + site.field->offset;

	return is_repeated(site) ? *(char **)member + site.index * get_item_size(site.field) : member;
}

static size_t count_items(MutationSite site)
{
	if (is_repeated(site))
		return *(size_t *)get_quantifier(site);
	return site.field->quantifier_offset ? *(protobuf_c_boolean *)get_quantifier(site)
	                                     : !!*(void **)get_item_address(site);
}

static void list_sites(ProtobufCMessage *message, MutationSite **sites)
{
	for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
		MutationSite site = { (char *)message, &message->descriptor->fields[i], 0 };

		for (; site.index < count_items(site); site.index++) {
			arrput(*sites, site);
			if (site.field->type == PROTOBUF_C_TYPE_MESSAGE)
				list_sites(*(ProtobufCMessage **)get_item_address(site), sites);
		}
	}
}

static void remove_or_duplicate_item(MutationSite site, bool should_duplicate)
{
	size_t item_size = get_item_size(site.field), count = count_items(site),
	       head = (site.index + should_duplicate) * item_size;
	size_t tail = (site.index + !should_duplicate) * item_size;
	char **items = (char **)(site.message + site.field->offset),
	     *resized = NEW_ARRAY(char, (count + 1) * item_size);

	memcpy(mempcpy(resized, *items, head), *items + tail, count * item_size - tail);
	*items = resized;
	*(size_t *)get_quantifier(site) = should_duplicate ? count + 1 : count - 1;
}

static void copy_from_same_field(MutationSite *sites, MutationSite site)
{
	for (int attempts = 0; attempts < 100; attempts++) {
		MutationSite peer = CHOOSE_FROM(sites);

		if (peer.field == site.field && get_item_address(peer) != get_item_address(site)) {
			memcpy(get_item_address(site), get_item_address(peer), get_item_size(site.field));
			return;
		}
	}
}

static void mutate_elements(Bytes *data)
{
	int64_t number = 0;
	float float_value = (float)generate_float();

	if (data->len >= sizeof number && generate_index(2)) {
		uint8_t *item = data->data + generate_index(data->len / sizeof number) * sizeof number;

		memcpy(&number, item, sizeof number);
		number = generate_int(number);
		memcpy(item, &number, sizeof number);
	} else {
		memcpy(data->data + generate_index(data->len / sizeof float_value) * sizeof float_value, &float_value,
		       sizeof float_value);
	}
}

static void mutate_message(ProtobufCMessage *message);

static Bytes mutate_encoded_message(Bytes bytes, const ProtobufCMessageDescriptor *descriptor)
{
	ProtobufCMessage *message = unpack_message(get_default_arena(), descriptor, bytes, true);

	mutate_message(message);
	return pack_message(get_default_arena(), message);
}

static void mutate_value(MutationSite *sites, MutationSite site)
{
	void *item = get_item_address(site);
	const char *name = site.field->name;

	if (is_same_string(name, "node") && generate_index(8))
		*(Bytes *)item = mutate_encoded_message(*(Bytes *)item, &onnx__node_proto__descriptor);
	else if (is_same_string(name, "raw_data"))
		mutate_elements(item);
	else if (is_same_string(name, "op_type"))
		*(const char **)item = get_opcode_name(1 + generate_index(OPCODE_END - 1));
	else if (site.field->type == PROTOBUF_C_TYPE_INT64)
		*(int64_t *)item = generate_int(*(int64_t *)item);
	else if (site.field->type == PROTOBUF_C_TYPE_FLOAT)
		*(float *)item = (float)generate_float();
	else if (get_item_size(site.field) == 4)
		*(int32_t *)item = (int32_t)generate_index(DTYPE_END + 1);
	else
		copy_from_same_field(sites, site);
}

/* A record with a different name, domain or attribute type is usually refused immediately. */
static bool is_low_priority(MutationSite site)
{
	return find_token("name domain type", site.field->name) >= 0;
}

static void mutate_site(MutationSite *sites, MutationSite site)
{
	if (is_repeated(site) && !generate_index(6))
		remove_or_duplicate_item(site, generate_index(2));
	else if (is_repeated(site) || generate_index(16))
		mutate_value(sites, site);
	else if (site.field->quantifier_offset)
		*(protobuf_c_boolean *)get_quantifier(site) = false;
	else
		*(void **)get_item_address(site) = nullptr;
}

static void mutate_message(ProtobufCMessage *message)
{
	MutationSite *sites = nullptr;

	list_sites(message, &sites);

	MutationSite site = CHOOSE_FROM(sites);

	while (is_low_priority(site) && generate_index(8))
		site = CHOOSE_FROM(sites);
	mutate_site(sites, site);
}

Bytes mutate_onnx(Bytes input)
{
	return mutate_encoded_message(input, &onnx__model_proto__descriptor);
}

static void reconnect_input(Bytes *records, size_t index)
{
	NodeProto *node = UNPACK(get_default_arena(), node_proto, records[index]);
	const NodeProto *earlier = UNPACK(get_default_arena(), node_proto, records[generate_index(index)]);
	size_t input = generate_index(node->n_input), output = generate_index(earlier->n_output);

	node->input[input] = earlier->output[output];
	records[index] = pack_message(get_default_arena(), &node->base);
}

Bytes mutate_node_stream(Bytes input)
{
	Stream stream = open_memory_input(input);
	Bytes *records = nullptr;

	for (uint64_t size; read_varint(stream, &size);)
		arrput(records, read_exactly(get_default_arena(), stream, size));

	size_t index = generate_index(arrlenu(records));

	if (!generate_index(16))
		records[index] = CHOOSE_FROM(records);
	else if (!generate_index(5))
		reconnect_input(records, index);
	else
		records[index] = mutate_encoded_message(records[index], &onnx__node_proto__descriptor);
	stream = open_memory_output();
	for_each(record, records)
		write_record(stream, *record);
	return get_written_bytes();
}
