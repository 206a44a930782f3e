#include "onnx/model/describe.h"

#include <stdlib.h>

#include "onnx/serialize/unpack.h"

constexpr int MAX_ELEMENTS_SHOWN = 12;
constexpr int MAX_ITEMS_SHOWN = 64;
constexpr int MAX_TEXT_SHOWN = 200;
constexpr int ONNX_STRING = 8;

void print_name(FILE *out, const char *name)
{
	fputs(escape_string(get_string_or_empty(name)), out);
}

void print_text(FILE *out, Bytes text)
{
	char *escaped = nullptr;
	size_t shown = text.len;

	if (shown > MAX_TEXT_SHOWN)
		for (shown = MAX_TEXT_SHOWN; shown > 0 && (text.data[shown] & 0xc0) == 0x80;)
			shown--;
	for (size_t i = 0; i < shown; i++) {
		char byte = (char)text.data[i];
		const char *escape = byte == '"'    ? "\\\""
		                     : byte == '\\' ? "\\\\"
		                     : byte == '\n' ? "\\n"
		                     : byte         ? nullptr
		                                    : "\\x00";
		size_t length = escape ? strlen(escape) : 1;

		memcpy(arraddnptr(escaped, length), escape ? escape : &byte, length);
	}
	arrput(escaped, 0);
	fprintf(out, "\"%s\"", escape_string(escaped));
	if (shown < text.len)
		fprintf(out, "...(%zu bytes)", text.len);
}

static void print_dtype(FILE *out, int64_t dtype)
{
	if (dtype >= 0 && dtype < DTYPE_END && get_dtype_size((DType)dtype))
		fputs(get_dtype_name((DType)dtype), out);
	else if (dtype == ONNX_STRING)
		fputs("string", out);
	else
		fprintf(out, "dtype%" PRId64, dtype);
}

static void print_shape(FILE *out, const ShapeProto *shape)
{
	fputs(shape ? "[" : "[...", out);
	for (size_t axis = 0; shape && axis < shape->n_dim; axis++) {
		const DimProto *dim = shape->dim[axis];

		fputs(axis ? "," : "", out);
		if (dim->has_dim_value)
			fprintf(out, "%" PRId64, dim->dim_value);
		else
			print_name(out, *get_string_or_empty(dim->dim_param) ? dim->dim_param : "?");
	}
	fputc(']', out);
}

void print_type(FILE *out, const TypeProto *type)
{
	for (int depth = 0; type && type->sequence_type && depth < MAX_RANK; depth++) {
		fputs("sequence of ", out);
		type = UNPACK_FOR_DISPLAY(get_default_arena(), type_proto, type->sequence_type->elem_type);
	}
	if (!type || !type->tensor_type) {
		fputc('?', out);
		return;
	}
	print_dtype(out, type->tensor_type->elem_type);
	print_shape(out, type->tensor_type->shape);
}

/* With the fewest digits that round-trip. */
static const char *format_float(double number, bool is_double)
{
	char text[32];

	for (int digits = 6; digits <= 17; digits++) {
		snprintf(text, sizeof text, "%.*g", digits, number);
		if (is_double ? strtod(text, nullptr) == number : strtof(text, nullptr) == (float)number)
			break;
	}
	return format("%s%s", text, strpbrk(text, ".en") ? "" : ".0");
}

static const char *format_element(const Tensor *tensor, int64_t index)
{
	DType dtype = tensor->type.dtype;

	if (is_float(dtype))
		return format_float(tensor_get_float(tensor, index), dtype == DTYPE_FLOAT64);
	if (dtype == DTYPE_BOOL)
		return tensor_get_int(tensor, index) ? "true" : "false";
	return format(dtype == DTYPE_UINT64 ? "%" PRIu64 : "%" PRId64, tensor_get_int(tensor, index));
}

typedef struct {
	const TensorProto *proto;
	const char *text;
} ElementsCall;

static void format_elements_unchecked(void *context)
{
	ElementsCall *call = context;
	Type type = make_static_type(call->proto->data_type, call->proto->dims, call->proto->n_dims);

	if (count_elements(&type) > MAX_ELEMENTS_SHOWN)
		return;
	const Tensor *tensor = unpack_tensor(call->proto);
	const char *text = "";

	for (int64_t i = 0; i < tensor->count; i++)
		text = format("%s%s%s", text, i ? "," : "", format_element(tensor, i));
	call->text = type.rank ? format("[%s]", text) : text;
}

const char *format_elements(const TensorProto *tensor)
{
	ElementsCall call = { .proto = tensor };

	(void)try_call(ERROR_INPUT, format_elements_unchecked, &call);
	return call.text;
}

static void print_ints(FILE *out, const int64_t *numbers, size_t count)
{
	fputc('[', out);
	for (size_t i = 0; i < count && i < MAX_ITEMS_SHOWN; i++)
		fprintf(out, "%s%" PRId64, i ? "," : "", numbers[i]);
	fputs(count > MAX_ITEMS_SHOWN ? ",...]" : "]", out);
}

void print_tensor_type(FILE *out, int64_t dtype, const int64_t *dims, size_t rank)
{
	print_dtype(out, dtype);
	print_ints(out, dims, rank);
}

void print_tensor(FILE *out, const TensorProto *tensor)
{
	const char *elements = format_elements(tensor);

	print_tensor_type(out, tensor->data_type, tensor->dims, tensor->n_dims);
	if (elements)
		fprintf(out, " %s", elements);
}

static void print_list(FILE *out, const AttributeProto *attribute)
{
	bool has_floats = attribute->type == ATTRIBUTE_TYPE(FLOATS);
	size_t count = has_floats ? attribute->n_floats : attribute->n_strings;

	fputc('[', out);
	for (size_t i = 0; i < count && i < MAX_ITEMS_SHOWN; i++) {
		fputs(i ? "," : "", out);
		if (has_floats)
			fputs(format_float(attribute->floats[i], false), out);
		else
			print_text(out, attribute->strings[i]);
	}
	fputs(count > MAX_ITEMS_SHOWN ? ",...]" : "]", out);
}

void print_attribute(FILE *out, const AttributeProto *attribute)
{
	if (attribute->type == ATTRIBUTE_TYPE(FLOAT))
		fputs(format_float(attribute->f, false), out);
	else if (attribute->type == ATTRIBUTE_TYPE(INT))
		fprintf(out, "%" PRId64, attribute->i);
	else if (attribute->type == ATTRIBUTE_TYPE(STRING))
		print_text(out, attribute->s);
	else if (attribute->type == ATTRIBUTE_TYPE(INTS))
		print_ints(out, attribute->ints, attribute->n_ints);
	else if (attribute->type == ATTRIBUTE_TYPE(FLOATS) || attribute->type == ATTRIBUTE_TYPE(STRINGS))
		print_list(out, attribute);
	else if (attribute->t)
		print_tensor(out, attribute->t);
	else if (attribute->tp)
		print_type(out, attribute->tp);
	else
		fputc('?', out);
}
