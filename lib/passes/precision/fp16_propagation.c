/* Propagates the reasons to keep float32 through the graph. A value is visited once for each flag that it gets. */
#include "passes/precision/fp16_plan.h"

constexpr int SMALL_ELEMENTS = 1024;

static bool is_input_at(const PrecisionGroup *group, const Fp32Value *fp32, int index)
{
	return get_input(group->node, index) == fp32->value;
}

/* Graph inputs and outputs are skipped: the options determine their dtype. */
static void keep_fp32(PrecisionGroup *group)
{
	group->keeps_fp32 |= group->node || group->op_class == CLASS_COPY;
}

/* A large Clip bound, divisor or variance does not make the result large. */
static bool may_propagate_overflow(const PrecisionGroup *group, const Fp32Value *fp32)
{
	if (has_opcode(group->node, ONNX_CLIP) || has_opcode(group->node, ONNX_DIV))
		return is_input_at(group, fp32, 0);
	if (has_opcode(group->node, ONNX_BATCH_NORMALIZATION))
		return !is_input_at(group, fp32, 4);
	return group->op_class != CLASS_BOUNDED;
}

static void propagate_overflow(Fp32Value **worklist)
{
	while (arrlen(worklist)) {
		Fp32Value *fp32 = arrpop(worklist);

		if (fp32->producer)
			keep_fp32(fp32->producer);
		for_each(consumer, fp32->consumers) {
			keep_fp32(*consumer);
			if (!may_propagate_overflow(*consumer, fp32))
				continue;
			for_each(result, (*consumer)->results) {
				if (!(*result)->may_overflow)
					arrput(worklist, *result);
				(*result)->may_overflow = true;
			}
		}
	}
}

/* A tiny constant bias or mean can underflow to zero without harm. */
static bool is_negligible(const PrecisionGroup *group, const Fp32Value *fp32)
{
	return !fp32->producer && group->op_class >= CLASS_GENERAL && group->node && !is_input_at(group, fp32, 0) &&
	       !is_input_at(group, fp32, 1) &&
	       !(has_opcode(group->node, ONNX_BATCH_NORMALIZATION) && is_input_at(group, fp32, 4));
}

/* Forward propagation, which stops at the first node that combines the value with ordinary data. */
static void propagate_precision(Fp32Value **worklist)
{
	while (arrlen(worklist)) {
		Fp32Value *fp32 = arrpop(worklist);

		if (fp32->producer)
			keep_fp32(fp32->producer);
		for_each(consumer, fp32->consumers) {
			PrecisionGroup *group = *consumer;

			if (is_negligible(group, fp32))
				continue;
			keep_fp32(group);
			group->ordinary_operand_count -= fp32->producer != nullptr;
			/* A product of integer-derived values and constants can be as large as the integers. */
			bool is_integer_product = has_trait(group->node, TRAIT_MATRIX_PRODUCT) && fp32->producer &&
			                          !group->ordinary_operand_count && fp32->is_from_integer;

			if (!is_integer_product &&
			    (group->op_class > CLASS_ARITHMETIC ||
			     (group->op_class == CLASS_ARITHMETIC && fp32->producer && group->ordinary_operand_count)))
				continue;
			for_each(result, group->results) {
				if (!(*result)->needs_precision)
					arrput(worklist, *result);
				(*result)->needs_precision = true;
				(*result)->is_from_integer |= fp32->is_from_integer && !is_integer_product;
			}
		}
	}
}

/* Backward propagation through copies and basic arithmetic. */
static void propagate_exact_inputs(PrecisionGroup **worklist)
{
	while (arrlen(worklist)) {
		PrecisionGroup *group = arrpop(worklist);

		group->keeps_fp32 = true;
		for_each(operand, group->operands) {
			PrecisionGroup *producer = operand->fp32->producer;

			if (!producer)
				continue;
			/* float16 has so few values near 1 that high scores would become equal. */
			if (has_any_opcode(producer->node, ONNX_SIGMOID, ONNX_SOFTMAX))
				producer->keeps_fp32 = true;

			/* Angles are often a product of positions and frequencies. */
			bool is_angle = group->is_angle_source || has_trait(group->node, TRAIT_PERIODIC);
			bool is_producer_angle = is_angle && producer->op_class <= CLASS_ARITHMETIC;

			if ((producer->op_class <= CLASS_ARITHMETIC ||
			     (is_angle && has_trait(producer->node, TRAIT_MATRIX_PRODUCT))) &&
			    (!producer->needs_exact_inputs || is_producer_angle > producer->is_angle_source)) {
				producer->needs_exact_inputs = true;
				producer->is_angle_source |= is_producer_angle;
				arrput(worklist, producer);
			}
		}
	}
}

static bool has_only_fp32_consumers(const PrecisionGroup *group)
{
	for_each(result, group->results)
		for_each(consumer, (*result)->consumers)
			if (!(*consumer)->keeps_fp32 && !(*consumer)->has_only_fp32_uses)
				return false;
	return true;
}

static bool has_only_fp32_operands(const PrecisionGroup *group)
{
	for_each(operand, group->operands) {
		const Fp32Value *fp32 = operand->fp32;

		if (fp32->producer ? !fp32->producer->keeps_fp32 : count_elements(&fp32->value->type) > SMALL_ELEMENTS)
			return false;
	}
	return true;
}

/* Keeps float32 in a copy op between two float32 groups, where float16 would only add two Casts. */
static void avoid_cast_pairs(PrecisionGroup **groups)
{
	for (ptrdiff_t i = arrlen(groups); i-- > 0;)
		groups[i]->has_only_fp32_uses = groups[i]->op_class == CLASS_COPY && has_only_fp32_consumers(groups[i]);
	for_each(group, groups)
		(*group)->keeps_fp32 |= (*group)->has_only_fp32_uses && has_only_fp32_operands(*group);
}

void propagate_fp32(Fp16Plan *plan)
{
	Fp32Value **overflow_worklist = nullptr, **precision_worklist = nullptr;
	PrecisionGroup **exact_worklist = nullptr;

	for_each(item, plan->values) {
		Fp32Value *fp32 = *item;

		if (fp32->may_overflow)
			arrput(overflow_worklist, fp32);
		if (fp32->needs_precision)
			arrput(precision_worklist, fp32);
		for_each(consumer, fp32->consumers)
			(*consumer)->ordinary_operand_count += fp32->producer != nullptr;
	}
	for_each(group, plan->groups)
		if ((*group)->needs_exact_inputs)
			arrput(exact_worklist, *group);
	propagate_overflow(overflow_worklist);
	propagate_precision(precision_worklist);
	propagate_exact_inputs(exact_worklist);
	avoid_cast_pairs(plan->groups);
}
