/* Evaluators for indexing and selection ops. */
#include "onnx/infer/rules.h"

#include "tensor/walk.h"

#include <stdlib.h>

/* False if the index is out of range. */
static bool read_index(const Tensor *indices, int64_t offset, int64_t size, int64_t *index)
{
	*index = tensor_get_int(indices, offset);
	if (*index < 0)
		*index += size;
	return *index >= 0 && *index < size;
}

static int get_axis_attr(const Call *call, int64_t default_value)
{
	return normalize_axis(get_int_attr(call->node, "axis", default_value), call->in[0]->type.rank);
}

bool evaluate_where(Call *call)
{
	int rank = call->out->rank;
	View views[] = { make_broadcast_view(&call->in[0]->type, rank), make_broadcast_view(&call->in[1]->type, rank),
		         make_broadcast_view(&call->in[2]->type, rank) };
	Tensor *result = allocate_result(call, 0);
	int64_t next = 0;
	Walk walk;

	for (walk_start(&walk, get_dims(call->out), views, countof(views)); walk.length; walk_next(&walk))
		for (int64_t i = 0; i < walk.length; i++) {
			int source = tensor_get_int(call->in[0], walk_get_offset(&walk, 0, i)) ? 1 : 2;

			copy_elements(result, next++, call->in[source], walk_get_offset(&walk, source, i), 1);
		}
	return true;
}

bool evaluate_gather(Call *call)
{
	const Tensor *x = call->in[0], *indices = call->in[1];
	int axis = get_axis_attr(call, 0);
	int64_t *selected = CALL_ARRAY(call, int64_t, indices->count);

	for (int64_t i = 0; i < indices->count; i++)
		if (!read_index(indices, i, x->type.dims[axis], &selected[i]))
			return false;
	take_slices(allocate_result(call, 0), x, axis, (Ints){ selected, (int)indices->count });
	return true;
}

/*
 * The contiguous ranges of input 0 that the indices select, in order. A gather reads them, and a scatter writes them.
 */
typedef struct {
	int64_t *starts, count, length;
} Ranges;

static bool find_element_ranges(const Call *call, Ranges *ranges)
{
	const Tensor *x = call->in[0], *indices = call->in[1];
	int axis = get_axis_attr(call, 0);
	View view = make_contiguous_view(&x->type);
	int64_t stride = view.strides[axis], index;
	Walk walk;

	for (int other = 0; other < x->type.rank; other++)
		if (other != axis && indices->type.dims[other] > x->type.dims[other])
			return false;
	*ranges = (Ranges){ CALL_ARRAY(call, int64_t, indices->count), 0, 1 };
	view.strides[axis] = 0;
	for (walk_start(&walk, get_dims(&indices->type), &view, 1); walk.length; walk_next(&walk))
		for (int64_t i = 0; i < walk.length; i++) {
			if (!read_index(indices, ranges->count, x->type.dims[axis], &index))
				return false;
			ranges->starts[ranges->count++] = walk_get_offset(&walk, 0, i) + index * stride;
		}
	return true;
}

static bool find_tuple_ranges(const Call *call, int batch_rank, Ranges *ranges)
{
	const Tensor *x = call->in[0], *indices = call->in[1];
	int depth = (int)indices->type.dims[indices->type.rank - 1];
	View view = make_contiguous_view(&x->type);
	int64_t index;

	if (!depth || !x->count ||
	    !ints_equal((Ints){ x->type.dims, batch_rank }, (Ints){ indices->type.dims, batch_rank }))
		return false;
	int64_t count = indices->count / depth, batch_length = batch_rank ? view.strides[batch_rank - 1] : x->count;
	int64_t per_batch = count / (x->count / batch_length);

	*ranges = (Ranges){ CALL_ARRAY(call, int64_t, count), count, view.strides[batch_rank + depth - 1] };
	for (int64_t i = 0; i < count; i++) {
		ranges->starts[i] = i / per_batch * batch_length;
		for (int k = 0; k < depth; k++) {
			if (!read_index(indices, i * depth + k, x->type.dims[batch_rank + k], &index))
				return false;
			ranges->starts[i] += index * view.strides[batch_rank + k];
		}
	}
	return true;
}

static bool gather_ranges(Call *call, const Ranges *ranges)
{
	Tensor *result = allocate_result(call, 0);

	for (int64_t i = 0; i < ranges->count; i++)
		copy_elements(result, i * ranges->length, call->in[0], ranges->starts[i], ranges->length);
	return true;
}

static bool scatter_ranges(Call *call, const Ranges *ranges)
{
	static const Operator operations[] = { NO_OPERATOR, OP_ADD, OP_MUL, OP_MIN, OP_MAX };
	int reduction = find_token("none add mul min max", get_string_attr(call->node, "reduction", "none"));
	const Tensor *updates = call->in[2];

	if (reduction < 0 || (reduction && !is_computable(call->out->dtype)))
		return false;
	Tensor *result = allocate_result(call, 0);

	copy_elements(result, 0, call->in[0], 0, result->count);
	for (int64_t i = 0; i < ranges->count; i++) {
		int64_t to = ranges->starts[i], from = i * ranges->length;

		if (!reduction)
			copy_elements(result, to, updates, from, ranges->length);
		for (int64_t k = 0; reduction && k < ranges->length; k++)
			combine_elements(operations[reduction], result, to + k, result, to + k, updates, from + k);
	}
	return true;
}

bool evaluate_gather_elements(Call *call)
{
	Ranges ranges;

	return find_element_ranges(call, &ranges) && gather_ranges(call, &ranges);
}

bool evaluate_scatter_elements(Call *call)
{
	Ranges ranges;

	return find_element_ranges(call, &ranges) && scatter_ranges(call, &ranges);
}

bool evaluate_gather_nd(Call *call)
{
	Ranges ranges;

	return find_tuple_ranges(call, (int)get_int_attr(call->node, "batch_dims", 0), &ranges) &&
	       gather_ranges(call, &ranges);
}

bool evaluate_scatter_nd(Call *call)
{
	Ranges ranges;

	return find_tuple_ranges(call, 0, &ranges) && scatter_ranges(call, &ranges);
}

bool evaluate_one_hot(Call *call)
{
	const Tensor *indices = call->in[0], *values = call->in[2];
	AxisSplit split =
	        split_at_axis(call->out, normalize_axis(get_int_attr(call->node, "axis", -1), call->out->rank));
	int64_t index;

	if (!is_computable(indices->type.dtype))
		return false;
	Tensor *result = allocate_result(call, 0);

	fill_tensor(result, values);
	for (int64_t line = 0; line < indices->count; line++)
		if (read_index(indices, line, split.size, &index))
			copy_elements(result, get_line_offset(split, line, index), values, 1, 1);
	return true;
}

bool evaluate_non_zero(Call *call)
{
	const Tensor *x = call->in[0];
	View view = make_contiguous_view(&x->type);
	int64_t *coordinates = allocate_result(call, 0)->data, count = call->out->dims[1], selected_count = 0;

	for (int64_t i = 0; i < x->count; i++) {
		if (tensor_get_float(x, i) == 0)
			continue;
		for (int axis = 0; axis < x->type.rank; axis++)
			coordinates[axis * count + selected_count] = i / view.strides[axis] % x->type.dims[axis];
		selected_count++;
	}
	return true;
}

bool evaluate_compress(Call *call)
{
	Tensor x = *call->in[0];
	int axis = normalize_axis(get_int_attr(call->node, "axis", 0), call->out->rank),
	    count = (int)call->out->dims[axis];
	int64_t *selected = CALL_ARRAY(call, int64_t, count);

	if (call->out->rank == 1)
		x.type = make_type(x.type.dtype, INTS(x.count));
	for (int i = 0, selected_count = 0; selected_count < count; i++)
		if (tensor_get_float(call->in[1], i) != 0)
			selected[selected_count++] = i;
	take_slices(allocate_result(call, 0), &x, axis, (Ints){ selected, count });
	return true;
}

/* Both fields have the value. `real` is exact for a float, and `integer` for a large integer. */
typedef struct {
	double real;
	int64_t integer, index;
} Candidate;

static int compare_candidates(const void *first, const void *second)
{
	const Candidate *a = first, *b = second;

	if (a->real != b->real)
		return a->real < b->real ? -1 : 1;
	if (a->integer != b->integer)
		return a->integer < b->integer ? -1 : 1;
	return a->index < b->index ? -1 : 1;
}

bool evaluate_top_k(Call *call)
{
	const Tensor *x = call->in[0];
	int axis = get_axis_attr(call, -1);
	bool is_largest = get_int_attr(call->node, "largest", 1);
	AxisSplit from = split_at_axis(&x->type, axis), to = split_at_axis(call->out, axis);

	if (!is_computable(x->type.dtype) || has_nan(x))
		return false;
	Candidate *candidates = CALL_ARRAY(call, Candidate, from.size);
	Tensor *values = allocate_result(call, 0), *indices = allocate_result(call, 1);

	for (int64_t line = 0; line < from.outer * from.inner; line++) {
		for (int64_t i = 0; i < from.size; i++) {
			double real = tensor_get_float(x, get_line_offset(from, line, i));
			int64_t integer = tensor_get_int(x, get_line_offset(from, line, i));

			candidates[i] =
			        is_largest ? (Candidate){ -real, ~integer, i } : (Candidate){ real, integer, i };
		}
		qsort(candidates, (size_t)from.size, sizeof *candidates, compare_candidates);
		for (int64_t i = 0; i < to.size; i++) {
			copy_elements(values, get_line_offset(to, line, i), x,
			              get_line_offset(from, line, candidates[i].index), 1);
			tensor_set_int(indices, get_line_offset(to, line, i), candidates[i].index);
		}
	}
	return true;
}
