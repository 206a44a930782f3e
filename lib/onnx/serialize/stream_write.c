#include "onnx/serialize/stream.h"

#include "onnx/serialize/pack.h"
#include "storage/fingerprint.h"

constexpr int MAX_RECORD_ATTRIBUTES = 8;

typedef struct {
	Stream output;
	Arena scratch; /* for one record */
	Packer packer;
	const SourceFile *file; /* of the latest File record */
	int64_t file_id;
	WeightReader weights;
	int opset;
} Writer;

static void add_attribute(NodeProto *record, AttributeProto *attribute)
{
	record->attribute[record->n_attribute++] = attribute;
}

static void add_attr(Writer *writer, NodeProto *record, Attr attr)
{
	add_attribute(record, create_attribute_proto(&writer->scratch, &attr));
}

static void add_type(Writer *writer, NodeProto *record, const char *name, const Type *type)
{
	AttributeProto *attribute = NEW_MESSAGE(&writer->scratch, attribute_proto);

	attribute->name = (char *)name;
	attribute->has_type = true;
	attribute->type = ATTRIBUTE_TYPE(TYPE_PROTO);
	attribute->tp = create_type_proto(&writer->scratch, type, writer->packer.names.dim_names);
	add_attribute(record, attribute);
}

static NodeProto *create_record(Writer *writer, const char *kind, Attrs attrs)
{
	NodeProto *record = NEW_MESSAGE(&writer->scratch, node_proto);

	record->op_type = (char *)kind;
	record->domain = STREAM_DOMAIN;
	record->attribute = arena_alloc(&writer->scratch, MAX_RECORD_ATTRIBUTES, sizeof *record->attribute);
	for (int i = 0; i < attrs.count; i++)
		add_attr(writer, record, attrs.at[i]);
	return record;
}

static NodeProto *set_record_output(NodeProto *record, const Value *value)
{
	record->n_output = 1;
	record->output = (char **)&value->name;
	return record;
}

static NodeProto *set_record_input(NodeProto *record, const Value *value)
{
	record->n_input = 1;
	record->input = (char **)&value->name;
	return record;
}

static NodeProto *create_typed_record(Writer *writer, const char *kind, const Value *value)
{
	NodeProto *record = create_record(writer, kind, NO_ATTRS);

	add_type(writer, record, "type", &value->type);
	return record;
}

static void write_packed_record(Writer *writer, Bytes record)
{
	write_record(writer->output, record);
	arena_reset(&writer->scratch);
}

static void write_message(Writer *writer, const NodeProto *record)
{
	write_packed_record(writer, pack_message(&writer->scratch, &record->base));
}

static void write_header(Writer *writer, int opset)
{
	NodeProto *record =
	        create_record(writer, "Header", ATTRS(INT_ATTR("version", STREAM_VERSION), INT_ATTR("opset", opset)));

	record->name = STREAM_MAGIC;
	write_message(writer, record);
}

static NodeProto *create_file_record(Writer *writer, const SourceFile *file)
{
	NodeProto *record =
	        create_record(writer, "File",
	                      ATTRS(INT_ATTR("id", ++writer->file_id), STRING_ATTR("path", file->path),
	                            INT_ATTR("size", file->size), INT_ATTR("modified_ns", file->modified_ns)));

	if (file->member)
		add_attr(writer, record, STRING_ATTR("member", file->member));
	writer->file = file;
	return record;
}

/* Returns the id by which the next record can refer to the file. */
static int64_t write_file(Writer *writer, const SourceFile *file)
{
	if (!is_same_source_file(file, writer->file))
		write_message(writer, create_file_record(writer, file));
	return writer->file_id;
}

static void write_fingerprint(Writer *writer, const SourceFile *file)
{
	const Fingerprint *fingerprint = file->fingerprint;
	int64_t *triples = nullptr;

	for (ptrdiff_t index = 0; index < hmlen(fingerprint->checksums); index++) {
		arrput(triples, fingerprint->checksums[index].key.offset);
		arrput(triples, fingerprint->checksums[index].key.size);
		arrput(triples, (int64_t)fingerprint->checksums[index].value);
	}
	if (!triples)
		return;

	NodeProto *record = create_file_record(writer, file);

	add_attr(writer, record, INTS_ATTR("checksums", ((Ints){ triples, (int)arrlen(triples) })));
	add_attr(writer, record, INT_ATTR("change_stamp", (int64_t)fingerprint->change_stamp));
	write_message(writer, record);
}

static void write_weight(Writer *writer, const Value *value)
{
	const Weight *weight = value->weight;
	int64_t file = weight->location.file ? write_file(writer, weight->location.file) : 0;
	NodeProto *record = set_record_output(create_record(writer, "Weight", NO_ATTRS), value);

	add_attr(writer, record, INT_ATTR("dtype", value->type.dtype));
	add_attr(writer, record, INTS_ATTR("dims", get_dims(&value->type)));
	if (file) {
		add_attr(writer, record, INT_ATTR("file", file));
		add_attr(writer, record, INT_ATTR("offset", weight->location.offset));
	}
	if (weight->stored.dtype != value->type.dtype)
		add_attr(writer, record, INT_ATTR("stored_dtype", weight->stored.dtype));
	if (!ints_equal(get_dims(&weight->stored), get_dims(&value->type)))
		add_attr(writer, record, INTS_ATTR("stored_dims", get_dims(&weight->stored)));
	if (weight->scale) {
		add_attr(writer, record, TENSOR_ATTR("scale", weight->scale));
		add_attr(writer, record, INT_ATTR("scale_run", weight->scale_run));
	}
	write_message(writer, record);
}

static void write_initializer(Writer *writer, const Value *value)
{
	const Tensor *tensor = compute_inline_tensor(&writer->weights, writer->opset, value, &writer->scratch);

	if (!tensor)
		write_weight(writer, value);
	else
		write_message(writer, set_record_output(
		                              create_record(writer, "Initializer", ATTRS(TENSOR_ATTR("value", tensor))),
		                              value));
}

static void write_node(Writer *writer, const Node *node)
{
	write_packed_record(writer, pack_node(&writer->scratch, &writer->packer, node));
	for (int i = 0; i < node->outputs.count; i++) {
		const Value *output = node->outputs.at[i];

		if (has_type_annotation(output))
			write_message(writer, set_record_input(create_typed_record(writer, "Type", output), output));
	}
}

static void write_failure(const char *message, const char *shown_on)
{
	Writer writer = { .output = { .file = stdout, .name = "standard output" } };

	write_message(&writer,
	              create_record(&writer, "Failure",
	                            ATTRS(STRING_ATTR("message", message), STRING_ATTR("shown_on", shown_on))));
}

static void write_header_and_failure(const char *message, const char *shown_on)
{
	write_header(&(Writer){ .output = { .file = stdout, .name = "standard output" } }, DEFAULT_OPSET);
	write_failure(message, shown_on);
}

void write_model(Model *model, Stream output)
{
	Writer writer = { .output = output, .packer.names = name_model(model), .opset = model->opset };

	write_header(&writer, model->opset);
	if (thread_context.forward_failure == write_header_and_failure)
		thread_context.forward_failure = write_failure;
	for_each(entry, model->metadata)
		write_message(&writer,
		              create_record(&writer, "Metadata",
		                            ATTRS(STRING_ATTR("key", entry->key), STRING_ATTR("value", entry->value))));
	for_each(file, model->side_files) {
		int64_t id = write_file(&writer, file);

		write_message(&writer, create_record(&writer, "SideFile", ATTRS(INT_ATTR("file", id))));
	}
	for_each(input, model->graph->inputs)
		write_message(&writer, set_record_output(create_typed_record(&writer, "Input", *input), *input));
	for_each(initializer, writer.packer.names.initializers)
		write_initializer(&writer, *initializer);
	close_weights(&writer.weights);
	/* Computing the initializers was the last read of a weight file. */
	for_each(file, model->weight_files)
		write_fingerprint(&writer, *file);
	for_each(node, model->graph->nodes)
		write_node(&writer, *node);
	for_each(graph_output, model->graph->outputs)
		write_message(&writer,
		              set_record_input(create_typed_record(&writer, "Output", *graph_output), *graph_output));
	write_message(&writer, create_record(&writer, "End", NO_ATTRS));
	flush_output(output);
	arena_free(&writer.scratch);
	packer_free(&writer.packer);
}

Stream open_node_output(void)
{
	Stream output = open_standard_output(true);

	thread_context.forward_failure = write_header_and_failure;
	return output;
}
