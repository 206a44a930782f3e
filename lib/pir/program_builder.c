#include "pir/program_builder.h"

#include "paddle/record.h"
#include "storage/fingerprint.h"

/* A Var and its scope. */
typedef struct {
	Var var;
	const Block *block;
	int depth;
	int op_count; /* of `block`, up to and including the defining op; 0 for a block argument */
} Definition;

ProgramBuilder create_program_builder(const char *name)
{
	Program *program = NEW(Program);

	*program = (Program){ .name = name, .top = NEW(Block) };
	return (ProgramBuilder){ .program = program, .open_blocks = { program->top }, .last_scope = "" };
}

void raise_line_error(const ProgramBuilder *builder, const char *pattern, ...)
{
	va_list arguments;

	va_start(arguments, pattern);
	const char *problem = vformat(pattern, arguments);
	va_end(arguments);
	raise_error("%s: line %" PRId64 ": %s; pir-ops(5) describes the stream", builder->program->name, builder->line,
	            problem);
}

static const char *duplicate_string(const char *string)
{
	return string ? copy_string(string, strlen(string)) : nullptr;
}

static void check_list_length(const ProgramBuilder *builder, const char *key, int length)
{
	if (length > MAX_LIST_LENGTH)
		raise_line_error(builder, "\"%s\" is longer than the limit of %d", key, MAX_LIST_LENGTH);
}

/* Every negative dim is unknown: Paddle gets other values than -1 by computing with -1. */
static Ints copy_dims(const ProgramBuilder *builder, Ints dims)
{
	if (dims.count > MAX_RANK)
		raise_line_error(builder, "a shape has more than the limit of %d dimensions", MAX_RANK);
	int64_t *copy = NEW_ARRAY(int64_t, dims.count);

	for (int axis = 0; axis < dims.count; axis++)
		copy[axis] = max_int(dims.at[axis], -1);
	return (Ints){ copy, dims.count };
}

static VarType copy_type(const ProgramBuilder *builder, const VarType *type)
{
	if (type->kind == VAR_TENSOR || type->kind == VAR_ARRAY)
		return (VarType){ .kind = type->kind, .dtype = type->dtype, .dims = copy_dims(builder, type->dims) };
	if (type->kind != VAR_LIST)
		return (VarType){ .kind = type->kind };
	check_list_length(builder, "list", type->item_count);

	VarType *items = NEW_ARRAY(VarType, type->item_count);

	for (int index = 0; index < type->item_count; index++)
		items[index] = copy_type(builder, &type->items[index]);
	return (VarType){ .kind = VAR_LIST, .items = items, .item_count = type->item_count };
}

static Var *define_value(ProgramBuilder *builder, const ValueSpec *value)
{
	Program *program = builder->program;
	const Block *block = builder->open_blocks[builder->depth];
	Definition *definition = NEW(Definition);

	if (id_find(&builder->definitions, value->id))
		raise_line_error(builder, "value %" PRId64 " is defined twice", value->id);
	*definition = (Definition){ .var = { value->id, (int)arrlen(program->vars), copy_type(builder, &value->type) },
		                    .block = block,
		                    .depth = builder->depth,
		                    .op_count = (int)arrlen(block->ops) };
	if (value->id != 0)
		id_add(&builder->definitions, value->id, definition);
	program->max_id = max_int(program->max_id, value->id);
	arrput(program->vars, &definition->var);
	return &definition->var;
}

static Var **define_values(ProgramBuilder *builder, const char *key, ValueSpecs values)
{
	Var **vars = nullptr;

	check_list_length(builder, key, values.count);
	for (int index = 0; index < values.count; index++)
		arrput(vars, define_value(builder, &values.at[index]));
	return vars;
}

static Var *resolve_operand(ProgramBuilder *builder, const PirOp *op, int64_t id)
{
	if (id == 0)
		return nullptr;
	Definition *definition = id_find(&builder->definitions, id);

	if (!definition)
		raise_line_error(builder, "%s uses value %" PRId64 ", which no earlier line defines", op->name, id);
	if (definition->depth > builder->depth || definition->block != builder->open_blocks[definition->depth])
		raise_line_error(builder, "%s uses value %" PRId64 ", which belongs to a block that has ended",
		                 op->name, id);
	if (definition->depth < builder->depth && definition->op_count == arrlen(definition->block->ops))
		raise_line_error(builder, "%s uses value %" PRId64 ", which is a result of an enclosing op", op->name,
		                 id);
	return &definition->var;
}

PirOp *build_op(ProgramBuilder *builder, const OpSpec *spec)
{
	PirOp *op = NEW(PirOp);

	/* Consecutive ops usually have the same scope. */
	if (spec->scope && !is_same_string(spec->scope, builder->last_scope))
		builder->last_scope = duplicate_string(spec->scope);
	*op = (PirOp){ .name = duplicate_string(spec->name),
		       .scope = spec->scope ? builder->last_scope : "",
		       .line = builder->line,
		       .attrs = spec->attrs };
	if (spec->float_attr_names.count)
		op->float_attr_names = arena_memdup(&spec->float_attr_names, sizeof(Json));
	check_list_length(builder, "in", spec->operands.count);
	for (int index = 0; index < spec->operands.count; index++)
		arrput(op->operands, resolve_operand(builder, op, spec->operands.at[index]));
	arrput(builder->open_blocks[builder->depth]->ops, op);
	op->results = define_values(builder, "out", spec->results);
	return op;
}

Block *build_block_begin(ProgramBuilder *builder, ValueSpecs arguments)
{
	PirOp **ops = builder->open_blocks[builder->depth]->ops;
	Block *block = NEW(Block);

	if (!ops)
		raise_line_error(builder, "a block begins, but no op precedes it");
	if (builder->depth == MAX_BODY_DEPTH)
		raise_line_error(builder, "bodies are nested deeper than the limit of %d", MAX_BODY_DEPTH);
	arrput(arrlast(ops)->blocks, block);
	builder->open_blocks[++builder->depth] = block;
	block->arguments = define_values(builder, "args", arguments);
	return block;
}

Block *build_block_end(ProgramBuilder *builder)
{
	if (builder->depth == 0)
		raise_line_error(builder, "a block ends, but no block is open");
	return builder->open_blocks[builder->depth--];
}

static SourceFile copy_file(const SourceFile *file)
{
	return (SourceFile){ .path = duplicate_string(file->path),
		             .member = duplicate_string(file->member),
		             .size = file->size,
		             .modified_ns = file->modified_ns };
}

const SourceFile *build_weight_file(ProgramBuilder *builder, int64_t file_number, const SourceFile *file)
{
	SourceFile *copy = NEW(SourceFile);

	if (id_find(&builder->weight_files, file_number))
		raise_line_error(builder, "weight file %" PRId64 " is described twice", file_number);
	*copy = copy_file(file);
	copy->format = &paddle_record_format;
	copy->fingerprint = NEW(Fingerprint);
	id_add(&builder->weight_files, file_number, copy);
	arrput(builder->program->weight_files, copy);
	return copy;
}

const char *build_weight_location(ProgramBuilder *builder, const char *name, int64_t file_number, int64_t offset)
{
	TensorLocation location = { id_find(&builder->weight_files, file_number), offset };
	ptrdiff_t record_count = shlen(builder->program->weight_locations);

	if (!location.file)
		raise_line_error(builder, "%s is in weight file %" PRId64 ", which no earlier line describes", name,
		                 file_number);
	if (offset < 0)
		raise_line_error(builder, "the offset of %s is negative", name);
	name = duplicate_string(name);
	shput(builder->program->weight_locations, name, location);
	if (shlen(builder->program->weight_locations) == record_count)
		raise_line_error(builder, "%s has two \"tensor\" lines", name);
	return name;
}

void build_side_file(ProgramBuilder *builder, const SourceFile *file)
{
	arrput(builder->program->side_files, copy_file(file));
}

void build_metadata(ProgramBuilder *builder, Metadata entry)
{
	arrput(builder->program->metadata, ((Metadata){ duplicate_string(entry.key), duplicate_string(entry.value) }));
}

void build_end(const ProgramBuilder *builder)
{
	if (builder->depth > 0)
		raise_line_error(builder, "the stream ends within a block");
}
