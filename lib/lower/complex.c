#include "lower/complex.h"

constexpr int MAX_COMPLEX_FACTORS = 4; /* each doubles the work */

static Values get_tensors(Binding *binding)
{
	return binding->is_list ? binding->list : (Values){ &binding->value, binding->value != nullptr };
}

static bool contains_complex(Binding binding)
{
	Values tensors = get_tensors(&binding);

	for (int i = 0; i < tensors.count; i++)
		if (is_complex(tensors.at[i]))
			return true;
	return false;
}

static bool involves_complex(const Op *op)
{
	for_each(var, op->pir->operands)
		if (*var && contains_complex(op->lowering->bindings[(*var)->index]))
			return true;
	for_each(var, op->pir->results)
		if (is_complex_dtype((*var)->recorded_type.dtype))
			return true;
	return false;
}

const ComplexOpDef *find_complex_op_def(const Op *op)
{
	if (!involves_complex(op))
		return nullptr;
	for (const ComplexOpDef *form = complex_op_defs; form->names; form++)
		if (find_token(form->names, op->def->name) >= 0 && op->def == find_op_def(op->def->name))
			return form;
	refuse_op("it is not supported for complex numbers; apply it to paddle.real() and paddle.imag()");
}

/* In an attribute, a complex number is [real, imaginary], and occurs only as an item of a list. */
static Json extract_numbers_part(Json numbers, int part)
{
	if (numbers.kind != JSON_ARRAY)
		return part ? json_make_int(0) : numbers;

	Json parts = json_make_array(numbers.count);

	for (int i = 0; i < parts.count; i++) {
		const Json *item = &numbers.items[i];

		parts.items[i] = item->kind != JSON_ARRAY ? extract_numbers_part(*item, part)
		                 : item->count == 2       ? item->items[part]
		                                          : *item;
	}
	return parts;
}

static Json extract_attrs_part(const Json *attrs, const char *arguments, int part)
{
	Json parts = json_make_object();

	for_each_json(attr, attrs) {
		DType dtype = attr->kind == JSON_STRING && is_same_string(attr->key, "dtype") ? find_dtype(attr->text)
		                                                                              : NO_DTYPE;

		json_set(&parts, attr->key,
		         is_complex_dtype(dtype) ? json_make_string(get_dtype_name(get_part_dtype(dtype)))
		         : find_token(arguments, attr->key) >= 0 ? extract_numbers_part(*attr, part)
		                                                 : *attr);
	}
	return parts;
}

/* Lowers a copy of the op with other operands and attributes, and returns its results. */
static Binding *lower_real_copy(const Op *op, const Binding *operands, Json attrs)
{
	int operand_count = (int)arrlen(op->pir->operands), count = operand_count + (int)arrlen(op->pir->results);
	Lowering lowering = *op->lowering;
	PirOp pir = *op->pir;
	Var *vars = NEW_ARRAY(Var, count);
	bool *is_used = NEW_ARRAY(bool, count);

	lowering.bindings = NEW_ARRAY(Binding, count);
	lowering.ssa.is_used = is_used;
	pir.operands = pir.results = nullptr;
	pir.attrs = attrs;
	for (int i = 0; i < operand_count; i++) {
		vars[i].index = i;
		lowering.bindings[i] = operands[i];
		arrput(pir.operands, op->pir->operands[i] ? &vars[i] : nullptr);
	}
	for (int i = operand_count; i < count; i++) {
		vars[i] = (Var){ .index = i, .recorded_type = op->pir->results[i - operand_count]->recorded_type };
		vars[i].recorded_type.dtype = get_part_dtype(vars[i].recorded_type.dtype);
		is_used[i] = is_result_used(op, i - operand_count);
		arrput(pir.results, &vars[i]);
	}
	apply_op_def(&(Op){ .pir = &pir, .def = op->def, .lowering = &lowering });
	return lowering.bindings + operand_count;
}

/* Copies the operands, and lists the slots of the tensors that `arguments` names. No other may be complex. */
static Binding *copy_operands(Op *op, const char *arguments, Value ****slots)
{
	Binding *operands = NEW_ARRAY(Binding, arrlen(op->pir->operands));
	uint64_t operand_mask = get_operand_mask(op->def, arguments);

	for (int index = 0; index < arrlen(op->pir->operands); index++) {
		operands[index] = get_operand_at(op, index);
		operands[index].list = copy_values(operands[index].list);

		Values tensors = get_tensors(&operands[index]);

		if (!(operand_mask >> index & 1) && contains_complex(operands[index]))
			refuse_op("operand %d can't be complex", index);
		for (int i = 0; operand_mask >> index & 1 && i < tensors.count; i++)
			arrput(*slots, &tensors.at[i]);
	}
	return operands;
}

static Binding *lower_part(Op *op, const char *arguments, int part)
{
	Value ***slots = nullptr;
	Binding *operands = copy_operands(op, arguments, &slots);

	for_each(slot, slots)
		**slot = part ? emit_imaginary_part(op->lowering->builder, **slot) : get_real_part(**slot);
	return lower_real_copy(op, operands, extract_attrs_part(&op->pir->attrs, arguments, part));
}

void lower_linear(Op *op, const char *arguments)
{
	Binding *real = lower_part(op, arguments, 0), *imaginary = lower_part(op, arguments, 1);

	for (int index = 0; index < arrlen(op->pir->results); index++) {
		DType recorded = op->pir->results[index]->recorded_type.dtype;
		Values tensors = get_tensors(&real[index]), others = get_tensors(&imaginary[index]);

		for (int i = 0; (!recorded || is_complex_dtype(recorded)) && i < tensors.count; i++)
			tensors.at[i] = make_complex_value(tensors.at[i], others.at[i]);
		bind_result(op, index, real[index]);
	}
}

void lower_multilinear(Op *op, const char *arguments)
{
	Builder *builder = op->lowering->builder;
	Value ***all_slots = nullptr, ***slots = nullptr, **factors = nullptr, *sums[2] = {};
	Binding *operands = copy_operands(op, arguments, &all_slots);

	for_each(slot, all_slots) {
		if (is_complex(**slot)) {
			arrput(slots, *slot);
			arrput(factors, **slot);
		}
	}
	if (!factors || arrlen(factors) > MAX_COMPLEX_FACTORS)
		refuse_op("it must have from 1 to %d complex operands", MAX_COMPLEX_FACTORS);
	for (unsigned combination = 0; combination < 1U << arrlen(factors); combination++) {
		for (int i = 0; i < arrlen(factors); i++)
			*slots[i] = get_complex_parts(factors[i])[combination >> i & 1];

		Value *term = lower_real_copy(op, operands, op->pir->attrs)->value;
		int power_of_i = __builtin_popcountg(combination);
		Value **sum = &sums[power_of_i % 2];

		*sum = *sum ? (power_of_i & 2 ? emit_sub : emit_add)(builder, *sum, term) : term;
	}
	set_result(op, 0, make_complex_value(sums[0], sums[1]));
}
