/* Lowers each op of a program. A refused op gets placeholder results, so that all refusals are reported at once. */
#include <stdlib.h>

#include "lower/arguments.h"
#include "lower/array.h"
#include "lower/bindings.h"
#include "lower/complex.h"
#include "lower/custom.h"

/* Image networks are deeper. A window guard would add a dynamic Pad to them, which many runtimes lack. */
constexpr int MAX_GUARDED_DEPTH = 4;

static const char parameter_write_reason[] = "it writes to a parameter, but an ONNX model keeps no state between runs; "
                                             "make the state an input and an output";

Binding make_recorded_binding(Builder *builder, const VarType *recorded)
{
	if (recorded->kind == VAR_NONE)
		return (Binding){};
	if (recorded->kind == VAR_LIST) {
		Values items = values_new(recorded->item_count);

		for (int i = 0; i < items.count; i++) {
			Value *item = make_recorded_binding(builder, &recorded->items[i]).value;

			items.at[i] = item ? item : value_new((Type){ .rank = UNKNOWN_RANK });
		}
		return (Binding){ .list = items, .is_list = true };
	}

	Type type = make_type(get_part_dtype(recorded->dtype), recorded->dims);

	for (int axis = 0; axis < type.rank; axis++)
		if (type.dims[axis] < 0)
			type.dims[axis] = dim_new_unknown(builder->model->symbols, 0);
	if (recorded->kind == VAR_ARRAY)
		return (Binding){ .array = pack_array(builder,
			                              make_empty_array(type.dtype ? type.dtype : DTYPE_FLOAT32)) };
	if (is_complex_dtype(recorded->dtype))
		return (Binding){ .value = make_complex_value(value_new(type), value_new(type)) };
	return (Binding){ .value = value_new(type) };
}

static Value *lower_one_to_one(Builder *builder, Op *op)
{
	Values inputs = values_new((int)arrlen(op->pir->operands));

	for (int index = 0; index < inputs.count; index++) {
		Binding binding = get_operand_at(op, index);

		if (binding.is_list || binding.array)
			refuse_op("operand %d is a list, not a tensor", index);
		inputs.at[index] = binding.value;
	}
	if (op->def->unary)
		return op->def->unary(builder, inputs.at[0]);
	if (op->def->binary)
		return op->def->binary(builder, inputs.at[0], inputs.at[1]);
	return emit_op(builder, op->def->onnx_op, inputs, NO_ATTRS);
}

void apply_op_def(void *context)
{
	Op *op = context;
	Binding *bindings = op->lowering->bindings;

	if (!op->def)
		refuse_op("this op is not supported (--custom-op maps it to the op of a runtime plugin)");
	check_operands(op);
	for_each(result, op->pir->results)
		bindings[(*result)->index] = (Binding){};

	const ComplexOpDef *form = find_complex_op_def(op);

	if (form && form->lower_by_parts) {
		form->lower_by_parts(op, form->arguments);
		return;
	}

	typeof(op->def->lower) lower = form && form->lower ? form->lower : op->def->lower;
	Value *first = (lower ? lower : lower_one_to_one)(op->lowering->builder, op);

	if (first)
		set_result(op, 0, first);
	check_all_read(op);
	for (int index = 1; index < arrlen(op->pir->results); index++) {
		const Var *result = op->pir->results[index];

		if (is_result_used(op, index) && result->recorded_type.kind != VAR_NONE &&
		    !has_content(bindings[result->index]))
			refuse_op("result %d is used, and is not supported", index);
	}
}

static void apply_op_def_at_each_rank(void *op)
{
	apply_at_each_rank(op, apply_op_def);
}

static const PaddleOpDef *resolve_op_def(Lowering *lowering, const char *name)
{
	ptrdiff_t index = shgeti(lowering->op_defs, name);

	if (index >= 0)
		return lowering->op_defs[index].value;
	const PaddleOpDef *custom_def = find_custom_op_def(&lowering->options, name);
	const PaddleOpDef *def = custom_def ? custom_def : find_op_def(name);

	shput(lowering->op_defs, name, def);
	return def;
}

static void lower_op(Lowering *lowering, const PirOp *pir)
{
	Builder *builder = lowering->builder;
	Graph *graph = builder->graph;
	const char *scope = builder->scope;
	Op op = { .pir = pir, .def = resolve_op_def(lowering, pir->name), .lowering = lowering };

	builder->scope = *pir->scope ? pir->scope : nullptr;

	const Error *error = try_call(ERROR_INPUT, apply_op_def_at_each_rank, &op);

	builder->graph = graph;
	builder->scope = scope;
	end_node_group(graph);
	if (!error)
		return;
	arrput(lowering->reasons, ((Refusal){ pir, error->message, 1 }));
	for_each(result, pir->results)
		lowering->bindings[(*result)->index] = make_recorded_binding(builder, &(*result)->recorded_type);
}

Binding *lower_block(Lowering *lowering, const Block *block)
{
	Binding *yielded = nullptr;

	for_each(op, block->ops) {
		lower_op(lowering, *op);
		if (!is_same_string((*op)->name, "cf.yield"))
			continue;
		for_each(var, (*op)->operands)
			arrput(yielded, *var ? lowering->bindings[(*var)->index] : (Binding){});
		break;
	}
	return yielded;
}

/* The maximum number of ops with a fixed window on one path. `depths` has that number for each value, by Var.index. */
static int get_window_depth(const Block *block, int *depths)
{
	int max_depth = 0;

	for (ptrdiff_t i = 0; i < arrlen(block->ops) && max_depth <= MAX_GUARDED_DEPTH; i++) {
		const PirOp *op = block->ops[i];
		int depth = 0;

		for_each(operand, op->operands)
			depth = (int)max_int(depth, *operand ? depths[(*operand)->index] : 0);
		for_each(body, op->blocks)
			depth = (int)max_int(depth, get_window_depth(*body, depths));
		depth += json_get_member(&op->attrs, "padding_algorithm") &&
		         !json_is(json_get_member(&op->attrs, "adaptive"), JSON_TRUE);
		for_each(result, op->results)
			depths[(*result)->index] = depth;
		max_depth = (int)max_int(max_depth, depth);
	}
	return max_depth;
}

/* Paddle Inference orders outputs by column. */
static int compare_columns(const void *left, const void *right)
{
	int64_t first = ((const Fetch *)left)->column, second = ((const Fetch *)right)->column;

	return (first > second) - (first < second);
}

static void set_outputs(Lowering *lowering)
{
	if (lowering->fetches)
		qsort(lowering->fetches, arrlenu(lowering->fetches), sizeof(Fetch), compare_columns);
	for_each(fetch, lowering->fetches) {
		arrput(lowering->model->graph->outputs, fetch->value);
		arrput(lowering->model->output_names, fetch->name);
	}
}

static Lowering *lower_ssa_program(Program *program, SsaProgram ssa, LowerOptions options)
{
	Lowering *lowering = NEW(Lowering);
	Model *model = model_new(options.opset);

	model->metadata = program->metadata;
	model->side_files = program->side_files;
	model->weight_files = program->weight_files;
	*lowering = (Lowering){ .program = program, .options = options, .builder = builder_new(model), .model = model };
	lowering->ssa = ssa;
	lowering->builder->guards_windows =
	        get_window_depth(ssa.top, NEW_ARRAY(int, arrlen(program->vars))) <= MAX_GUARDED_DEPTH;
	lowering->bindings = NEW_ARRAY(Binding, arrlen(program->vars));
	for_each(op, ssa.parameter_writes)
		arrput(lowering->reasons, ((Refusal){ *op, parameter_write_reason, 1 }));
	lower_block(lowering, ssa.top);
	for (int i = 0; i < ssa.var_count; i++)
		if (ssa.replacements[i])
			lowering->bindings[i] = lowering->bindings[ssa.replacements[i]->index];
	close_weights(&lowering->builder->weights);
	hmfree(lowering->builder->cse_table);
	set_outputs(lowering);
	collect_refusals(lowering);
	return lowering;
}

Lowering *lower_program(Program *program, LowerOptions options)
{
	return lower_ssa_program(program, convert_to_ssa(program, list_in_place_rules()), options);
}

Lowering *lower_again(const Lowering *previous, LowerOptions options)
{
	return lower_ssa_program(previous->program, previous->ssa, options);
}
