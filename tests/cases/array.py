"""Tensor arrays."""

import paddle
from paddle import _C_ops
from paddle.tensor import array_length, array_read, array_write, create_array

from harness import N, boolean, case, f16, f32, f64, i32, i64, rename_op

from ._programs import add_exact_case, add_in_place, build_counted_loop, build_if

ITERATIONS = i64.of(0, 1, 4)
NONZERO_ITERATIONS = i64.of(1, 4)


def append_item(array, item):
    array_write(item, array_length(array), array)
    return []


def make_static_array(items):
    return create_array(items[0].dtype, list(items))


def make_dynamic_array(items, iterations):
    """Returns an array of `items` repeated `iterations` times, so that its length is dynamic."""
    array = create_array(items[0].dtype)
    build_counted_loop(iterations, [], lambda: [append_item(array, item) for item in items][:0])
    return array


def make_index(value):
    return paddle.full([1], value, "int64")


def concat_items(array, axis=0):
    return _C_ops.array_to_tensor(array, axis, False)[0]


def read_length_and_ends(array):
    """Paddle can't concatenate items of different shapes."""
    return [array_length(array), *(_C_ops.slice_array_dense(array, [index]) for index in (0, -2, -1))]


def append_in_loop(x, iterations):
    items = []
    for _ in range(iterations):
        items.append(x)
    return paddle.stack(items), len(items)


for dtype in f16, f32, f64, i32, i64, boolean:
    case("create_array array_length array_write array_to_tensor", append_in_loop, dtype(N, 3), NONZERO_ITERATIONS)


def python_list(x, iterations):
    items = [x, x * 2]
    for iteration in range(iterations):
        items.append(items[-1] + 1)
        if iteration > 1:
            x = x + items.pop().sum()
        if iteration > 2:
            items.pop()  # Paddle Inference discards this one.
        items[0] = items[1] * 3
    return paddle.stack(items), len(items), x


case("slice_array_dense array_pop", python_list, f32(N, 3), ITERATIONS)


def append_in_branch(x, flag):
    items = [x]
    if flag:
        items.append(x * 2)
    return paddle.concat(items)


case("if array_write", append_in_branch, f32(N, 3), boolean.of(True, False))


def scalars_in_nested_loops(x, outer, inner):
    items = []
    for _ in range(outer):
        for _ in range(inner):
            x = x + 1
            items.append(x)
    return paddle.stack(items), items[1], x


case("while array_write", scalars_in_nested_loops, f32(), NONZERO_ITERATIONS, i64.of(2, 3))


def items_that_grow(x, iterations):
    items = []
    for iteration in range(iterations):
        items.append(x[: iteration + 1])
    return items[-1], items[0]


case("array_write", items_that_grow, f32(5, 2), i64.of(1, 2, 5))


def read_previous_iteration(x, iterations):
    array = create_array("float32")

    def body():
        (last,) = build_if(array_length(array) > 0, lambda: [_C_ops.slice_array_dense(array, [-1])], lambda: [x])
        return append_item(array, paddle.concat([last, x]))

    append_item(create_array("float32"), x)
    array.set_type(make_static_array([x]).type())
    build_counted_loop(iterations, [], body)
    return read_length_and_ends(array)


add_exact_case("slice_array_dense", read_previous_iteration, f32(N, 3), NONZERO_ITERATIONS)
add_exact_case("array_length", lambda x, n: [array_length(make_dynamic_array([x], n))], f32(N, 3), ITERATIONS)

for make_array in lambda items, _: make_static_array(items), make_dynamic_array:
    for axis in 0, 1, 2:
        add_exact_case(
            "array_to_tensor",
            lambda x, y, n: [_C_ops.array_to_tensor(make_array([x, y], n), axis, True)[0]],
            f32(N, 3),
            f32(N, 3),
            NONZERO_ITERATIONS,
        )
        add_exact_case(
            "array_to_tensor",
            lambda x, n: list(_C_ops.array_to_tensor(make_array([x, x * 2], n), axis, False)),
            f32(N, (4, 1), 3),
            NONZERO_ITERATIONS,
        )
    add_exact_case(
        "array_to_tensor", lambda x, n: [concat_items(make_array([x, x * 2], n), 1)], f32(2, 3), NONZERO_ITERATIONS
    )

    RAGGED = f32((2, 1, 3), (3, 2, 1)), f32(4, (1, 3, 2)), NONZERO_ITERATIONS

    add_exact_case(
        "array_read", lambda x, y, n, i: [array_read(make_array([x, y], n), i)], *RAGGED, i64.of([0], [1], [1])
    )
    for start in 0, 1, -1, -2:
        add_exact_case(
            "slice_array_dense", lambda x, y, n: [_C_ops.slice_array_dense(make_array([x, y], n), [start])], *RAGGED
        )
    add_exact_case(
        "slice_array_dense",
        lambda x, y, n, i: [_C_ops.slice_array_dense(make_array([x, y], n), i)],
        *RAGGED,
        i64.of([-1], [0], [-4]),
    )

    for index in 0, 1, -1:

        def pop_item(x, y, n):
            array = make_array([x, y, x * 2], n)
            return [_C_ops.array_pop(array, index), *read_length_and_ends(array)]

        add_exact_case("array_pop", pop_item, f32(N, 3), f32(1, 3), NONZERO_ITERATIONS)

    for get_index in lambda i: i, lambda _: make_index(0), lambda _: make_index(2):

        def overwrite_item(x, y, n, i):
            array = make_array([x, x * 2], n)
            before = read_length_and_ends(array)
            array_write(y, get_index(i), array)
            return before + read_length_and_ends(array)

        add_exact_case("array_write", overwrite_item, f32(N, 3), f32(1, 3), NONZERO_ITERATIONS, i64.of(2, 0, 1))

    def write_past_end(x, y, n):
        array = make_array([x], n)
        array_write(y, make_index(7), array)
        return [array_length(array), array_read(array, make_index(7)), array_read(array, make_index(0))]

    add_exact_case("array_write", write_past_end, f32(N, 3), f32(1, 3), NONZERO_ITERATIONS)

    for start, stop in (0, 2), (1, 100), (-2, -1), (-100, 1):
        add_exact_case(
            "slice_array",
            lambda x, y, n: read_length_and_ends(_C_ops.slice_array(make_array([x, y, x * 2], n), [start], [stop])),
            f32(N, 3),
            f32(1, 3),
            NONZERO_ITERATIONS,
        )

    add_exact_case(
        "create_array_like",
        lambda x, y, n: read_length_and_ends(_C_ops.create_array_like(make_array([x, y], n), 2.5)),
        f32(N, 3),
        f32(1, 3),
        NONZERO_ITERATIONS,
    )

    def copy_array(x, n):
        array = make_array([x], n)
        copy = paddle.assign(array)
        append_item(copy, x * 2)
        return [concat_items(array), concat_items(copy)]

    add_exact_case("assign_array", copy_array, f32(N, 3), NONZERO_ITERATIONS)
    add_exact_case(
        "assign_array_", copy_array, f32(N, 3), NONZERO_ITERATIONS, edit=rename_op("assign_array", "assign_array_")
    )


def items_are_copies(x):
    item = x * 2
    array = make_static_array([item])
    add_in_place(item)
    add_in_place(array_read(array, make_index(0)))
    return [array_read(array, make_index(0)), item]


def mixed_ranks(x, make_array):
    array = make_array([x, x.sum()])
    return [array_read(array, make_index(0)), array_read(array, make_index(1))]


add_exact_case("array_read", items_are_copies, f32(N, 3))
add_exact_case("array_read", lambda x: mixed_ranks(x, make_static_array), f32(N, 3))
add_exact_case(
    "array_read",
    lambda x, n: mixed_ranks(x, lambda items: make_dynamic_array(items, n)),
    f32(3),
    NONZERO_ITERATIONS,
    refused="holds both",
)
add_exact_case(
    "array_read", lambda x: [array_read(make_static_array([x]), make_index(1))], f32(3), refused="has no item 1"
)


def edit_long_array(x, index):
    """Past MAX_FLAT_ITEMS, the versions of a list share their packed parts, in a branch too."""
    array = create_array("float32")
    reads = []
    for item_index in range(70):
        array_write(x + item_index, paddle.full([1], item_index, "int64"), array)
        if item_index % 23 == 0:
            reads.append(array_read(array, index % (item_index + 1)))
    reads += build_if(index < 50, lambda: [array_read(array, index)], lambda: [array_read(array, index - 1)])
    array_write(x * -1, paddle.full([1], 40, "int64"), array)
    reads += [_C_ops.array_pop(array, item_index) for item_index in (0, 33, -1)]
    return [*reads, array_read(array, index)]


add_exact_case("array_read array_pop", edit_long_array, f32(N), i64.of([38], [66], [0]))
