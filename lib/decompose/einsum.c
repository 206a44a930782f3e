#include "decompose/einsum.h"

#include "onnx/infer/einsum.h"

/* A tensor with one label per axis: a letter, or for an axis of the ellipsis its negative index in the ellipsis. */
typedef struct {
	Value *value;
	Ints labels;
} Term;

static Ints make_labels(Subscripts subscripts, int ellipsis_rank)
{
	int64_t *letters = NEW_ARRAY(int64_t, subscripts.count);
	Ints labels = { letters, subscripts.count };

	for (int i = 0; i < subscripts.count; i++)
		letters[i] = subscripts.letters[i];
	if (subscripts.ellipsis < 0)
		return labels;
	return ints_concat(ints_concat(ints_slice(labels, 0, subscripts.ellipsis), ints_range(-ellipsis_rank, 0)),
	                   ints_slice(labels, subscripts.ellipsis, labels.count));
}

/* The labels that are in `set` if `is_in_set`, and otherwise the others. */
static Ints filter_labels(Ints labels, Ints set, bool is_in_set)
{
	int64_t *selected = NEW_ARRAY(int64_t, labels.count);
	int count = 0;

	for (int i = 0; i < labels.count; i++)
		if ((ints_find(set, labels.at[i]) >= 0) == is_in_set)
			selected[count++] = labels.at[i];
	return (Ints){ selected, count };
}

static Ints find_label_axes(Term term, Ints labels)
{
	int64_t *axes = NEW_ARRAY(int64_t, labels.count);

	for (int i = 0; i < labels.count; i++)
		if ((axes[i] = ints_find(term.labels, labels.at[i])) < 0)
			raise_error("no operand has the subscript %c", (int)labels.at[i]);
	return (Ints){ axes, labels.count };
}

/* A repeated label selects a diagonal: the two axes of dim n are merged, and sliced with step n + 1. */
static Term emit_diagonals(Builder *builder, Term term)
{
	for (int second = term.labels.count - 1; second > 0; second--) {
		int first = ints_find(term.labels, term.labels.at[second]), rank = term.labels.count;

		if (first == second)
			continue;

		Value *step = emit_add_scalar(builder, emit_dim(builder, term.value, first), 1),
		      *start = emit_ints(builder, INTS(0));
		Value *adjacent = emit_move_axis(builder, term.value, second, first + 1);

		term.value = emit_slice(builder, emit_flatten_axes(builder, adjacent, first, first + 2), INTS(first),
		                        start, emit_ints(builder, INTS(INT64_MAX)), step);
		term.labels =
		        ints_concat(ints_slice(term.labels, 0, second), ints_slice(term.labels, second + 1, rank));
	}
	return term;
}

static Term emit_sum_except(Builder *builder, Term term, Ints selected)
{
	Ints summed = find_label_axes(term, filter_labels(term.labels, selected, false));

	return (Term){ emit_reduce(builder, ONNX_REDUCE_SUM, term.value, summed, false),
		       filter_labels(term.labels, selected, true) };
}

static Value *emit_label_dims(Builder *builder, Term term, Ints labels)
{
	return emit_dims(builder, term.value, find_label_axes(term, labels));
}

static Value *emit_batched_matrices(Builder *builder, Term term, Ints batch, Ints rows, Ints columns)
{
	Value *x = emit_transpose(builder, term.value,
	                          find_label_axes(term, ints_concat(ints_concat(batch, rows), columns)));

	x = emit_flatten_axes(builder, x, batch.count + rows.count, term.labels.count);
	return emit_flatten_axes(builder, x, batch.count, batch.count + rows.count);
}

/* A dim of 1 broadcasts against the same label of `other`. MatMul does that only for batch axes. */
static Term emit_broadcast_labels(Builder *builder, Term term, Term other, Ints labels)
{
	for (int i = 0; i < labels.count; i++) {
		int axis = ints_find(term.labels, labels.at[i]), other_axis = ints_find(other.labels, labels.at[i]);
		Dim dim = get_dim(term.value, axis);
		Value *ones = emit_ints(builder, ints_repeat(1, term.labels.count - axis - 1));

		if (dim <= 1 && dim != get_dim(other.value, other_axis))
			term.value =
			        emit_expand(builder, term.value,
			                    CONCAT_VECTORS(builder, emit_dim(builder, other.value, other_axis), ones));
	}
	return term;
}

static Term emit_contraction(Builder *builder, Term left, Term right, Ints live_labels)
{
	left = emit_sum_except(builder, left, ints_concat(live_labels, right.labels));
	right = emit_sum_except(builder, right, ints_concat(live_labels, left.labels));

	Ints shared = filter_labels(left.labels, right.labels, true);
	Ints batch = filter_labels(shared, live_labels, true), inner = filter_labels(shared, live_labels, false);
	Ints rows = filter_labels(left.labels, shared, false), columns = filter_labels(right.labels, shared, false);
	Value *x =
	        emit_batched_matrices(builder, emit_broadcast_labels(builder, left, right, inner), batch, rows, inner);
	Value *product = emit_matmul(builder, x,
	                             emit_batched_matrices(builder, emit_broadcast_labels(builder, right, left, inner),
	                                                   batch, inner, columns));
	Value *batch_sizes = emit_dims(builder, product, ints_range(0, batch.count)),
	      *row_sizes = emit_label_dims(builder, left, rows);

	if (rows.count != 1 || columns.count != 1)
		product = emit_reshape(
		        builder, product,
		        CONCAT_VECTORS(builder, batch_sizes, row_sizes, emit_label_dims(builder, right, columns)));
	return (Term){ product, ints_concat(ints_concat(batch, rows), columns) };
}

/* Uses MatMul, Transpose, Reshape and ReduceSum, which every opset has. */
static Value *emit_einsum_as_matmul(Builder *builder, const char *equation, Values operands)
{
	Term *terms = NEW_ARRAY(Term, operands.count);
	int ellipsis_rank = 0;

	for (int i = 0; i < operands.count; i++) {
		Subscripts subscripts = read_subscripts(&equation);
		int extra_rank = get_rank(operands.at[i]) - subscripts.count;

		if (extra_rank < 0 || (extra_rank > 0 && subscripts.ellipsis < 0) ||
		    (i + 1 < operands.count && *equation++ != ','))
			raise_error("the equation does not match operand %d", i);
		ellipsis_rank = (int)max_int(ellipsis_rank, extra_rank);
		terms[i] = emit_diagonals(builder, (Term){ operands.at[i], make_labels(subscripts, extra_rank) });
	}
	if (!operands.count || strncmp(equation, "->", 2) != 0)
		raise_error("the equation must have one term per operand, followed by '->'");
	equation += 2;

	Ints output_labels = make_labels(read_subscripts(&equation), ellipsis_rank);
	Term result = terms[0];

	for (int i = 1; i < operands.count; i++) {
		Ints live_labels = output_labels;

		for (int later = i + 1; later < operands.count; later++)
			live_labels = ints_concat(live_labels, filter_labels(terms[later].labels, live_labels, false));
		result = emit_contraction(builder, result, terms[i], live_labels);
	}
	result = emit_sum_except(builder, result, output_labels);
	return emit_transpose(builder, result.value, find_label_axes(result, output_labels));
}

/* ONNX's shape inference uses the first dim of each label, even if that is a 1 that broadcasts. */
static bool is_first_operand_broadcast(const char *equation, Value *x, Value *y)
{
	Ints left = make_labels(read_subscripts(&equation), 0);

	equation += *equation == ',';

	Ints right = make_labels(read_subscripts(&equation), 0);

	for (int axis = 0; left.count == x->type.rank && right.count == y->type.rank && axis < left.count; axis++) {
		int other = ints_find(right, left.at[axis]);

		if (get_dim(x, axis) == 1 && other >= 0 && get_dim(y, other) != 1)
			return true;
	}
	return false;
}

Value *emit_einsum(Builder *builder, const char *equation, Values operands)
{
	/* Runtimes disagree on an ellipsis that is reduced or differs in rank, and few support a single operand. */
	if (!has_opset(builder, 12) || operands.count != 2 || strchr(equation, '.') ||
	    is_first_operand_broadcast(equation, operands.at[0], operands.at[1]))
		return emit_einsum_as_matmul(builder, equation, operands);
	return emit_op(builder, ONNX_EINSUM, operands, ATTRS(STRING_ATTR("equation", equation)));
}
