#include "onnx/ir/opcode.h"

#include <stdlib.h>

constexpr int MAX_NAME_BYTES = 32;

const OpTraits opcode_traits[OPCODE_END] = {
#define OPCODE(identifier, name, traits) [identifier] = (traits),
#include "onnx/ir/opcodes.inc"
#undef OPCODE
};

static const char opcode_names[OPCODE_END][MAX_NAME_BYTES] = {
#define OPCODE(identifier, name, traits) [identifier] = { name },
#include "onnx/ir/opcodes.inc"
#undef OPCODE
};

const char *get_opcode_name(Opcode opcode)
{
	return opcode_names[opcode];
}

static int compare_names(const void *key, const void *entry)
{
	const unsigned char *a = key, *b = entry;

	return *a != *b ? *a - *b : strcmp(key, entry);
}

Opcode find_opcode(const char *name)
{
	const char (*entry)[MAX_NAME_BYTES] = bsearch(name, opcode_names, OPCODE_END, MAX_NAME_BYTES, compare_names);

	return entry ? (Opcode)(entry - opcode_names) : NO_OPCODE;
}
