"""In-place ops, and the aliases that they affect."""

import paddle
from paddle import _C_ops, nn
from paddle.static.nn import cond

from harness import N, boolean, case, f32, i64, property_test, rename_op

from ._programs import (
    add_exact_case,
    add_in_place,
    build_counted_loop,
    build_fetch,
    build_if,
    build_while,
    sum_into_copy,
)

X = f32(N, 3)
ITERATIONS = i64.of(0, 1, 3)
FLAG = boolean.of(True, False)


def declare_exact_case(ops, *specs, **options):
    return lambda function: add_exact_case(ops, function, *specs, **options)


@declare_exact_case("scale_ relu_", X)
def old_id_read_again(x):
    a = x * 2
    before = sum_into_copy(a)
    first = _C_ops.relu_(a)
    between = sum_into_copy(a)
    add_in_place(a)
    return [before, between, sum_into_copy(first), sum_into_copy(a)]


@declare_exact_case("scale_", X)
def write_to_input(x):
    before = sum_into_copy(x)
    add_in_place(x)
    return [before, sum_into_copy(x)]


@declare_exact_case("scale_", X)
def write_to_output(x):
    a = x * 2
    build_fetch(a, 0)
    add_in_place(a)
    return [sum_into_copy(a, a)]


@declare_exact_case("assign scale_", X)
def copies_are_unaffected(x):
    a = x * 2
    copies = [paddle.assign(a), a.reshape([-1]), a[:1]]
    add_in_place(a)
    return [*copies, a]


@declare_exact_case("assign_out_", X)
def assign_different_shape(x):
    a = x * 2
    before = sum_into_copy(a)
    _C_ops.assign_out_(paddle.concat([x, x]), a)
    return [before, sum_into_copy(a)]


@declare_exact_case("set_value_", X)
def set_value_through_alias(x):
    a = x * 2
    alias = _C_ops.share_data_(a)
    _C_ops.set_value_(a, [1], [2], [1], [1], [], [], [1], [7.0])
    return [sum_into_copy(a), sum_into_copy(alias)]


@declare_exact_case("builtin.combine scale_", X)
def write_to_list_item(x):
    a = x * 2
    concatenated = paddle.concat([a, x])
    concat = concatenated.get_defining_op()
    write = add_in_place(a).get_defining_op()
    write.operand_source(1).get_defining_op().move_before(concat)
    write.move_before(concat)
    return [concatenated]


for side in 0, 1:

    @declare_exact_case("share_data_", X)
    def views(x):
        a = x * 2
        pair = [a, _C_ops.share_data_(a)]
        add_in_place(pair[side])
        return [sum_into_copy(value) for value in pair]

    @declare_exact_case("if", X, FLAG)
    def branch_that_yields_an_outer_value(x, flag):
        a = x * 2
        pair = [a, *build_if(flag, lambda: [a], lambda: [x * 5])]
        add_in_place(pair[side])
        return [sum_into_copy(value) for value in pair]


for op, view in {
    "share_data": _C_ops.share_data,
    "reshape_": lambda a: _C_ops.reshape_(a, [-1]),
    "flatten_": lambda a: _C_ops.flatten_(a, 0, 1),
    "unsqueeze_": lambda a: _C_ops.unsqueeze_(a, [0]),
    "squeeze_": lambda a: _C_ops.squeeze_(_C_ops.unsqueeze_(a, [0, 1]), [0]),
}.items():

    @declare_exact_case(op, X)
    def views_have_independent_shapes(x):
        a = x * 2
        b = view(a)
        before = sum_into_copy(a)
        add_in_place(b)
        return [before, sum_into_copy(a), sum_into_copy(b)]


@declare_exact_case("if", X, FLAG)
def branch_that_yields_one_value_twice(x, flag):
    a, b = build_if(flag, lambda: [x * 2] * 2, lambda: [x * 5, x * 6])
    add_in_place(a)
    return [sum_into_copy(a), sum_into_copy(b)]


@declare_exact_case("if", X, FLAG)
def branch_that_writes_outer_values(x, flag):
    a, b = x * 2, x * 3
    (c,) = build_if(flag, lambda: [add_in_place(a), x * 4][1:], lambda: [add_in_place(b), add_in_place(b), x * 5][2:])
    return [sum_into_copy(a), sum_into_copy(b), c]


@declare_exact_case("if", X, FLAG)
def branch_that_paddle_discards(x, flag):
    a = x * 2
    build_if(flag, lambda: [add_in_place(a), x * 4][1:], lambda: [x * 5])[0].sum()
    return [sum_into_copy(a)]


@declare_exact_case("while if", X, ITERATIONS, boolean.of(True, False, True))
def loop_that_writes_outer_value(x, iterations, flag):
    a = x * 2

    def body(accumulator):
        accumulator = sum_into_copy(accumulator, a)
        return [
            sum_into_copy(
                accumulator, *build_if(flag, lambda: [sum_into_copy(add_in_place(a))], lambda: [sum_into_copy(x)]), a
            )
        ]

    return [*build_counted_loop(iterations, [x * 3], body), sum_into_copy(a)]


@declare_exact_case("while", X, ITERATIONS)
def one_initial_value_carried_twice(x, iterations):
    return [
        sum_into_copy(value)
        for value in build_counted_loop(iterations, [x * 2] * 2, lambda a, b: [add_in_place(a), sum_into_copy(b, b)])
    ]


@declare_exact_case("while", X, ITERATIONS)
def initial_value_read_in_the_body(x, iterations):
    a = x * 2
    return [
        sum_into_copy(value)
        for value in build_counted_loop(iterations, [a, x * 3], lambda b, c: [add_in_place(b), sum_into_copy(c, a)])
    ]


@declare_exact_case("while", X, ITERATIONS)
def initial_value_written_in_the_body(x, iterations):
    a = x * 2
    return [
        sum_into_copy(*build_counted_loop(iterations, [a], lambda b: [add_in_place(a), sum_into_copy(b)][1:])),
        sum_into_copy(a),
    ]


@declare_exact_case("while", X, ITERATIONS)
def loop_that_yields_an_outer_value(x, iterations):
    a = x * 2
    return [
        sum_into_copy(*build_counted_loop(iterations, [x * 7], lambda b: [add_in_place(b), a][1:])),
        sum_into_copy(a),
    ]


@declare_exact_case("while", X, ITERATIONS)
def two_alternating_buffers(x, iterations):
    return [
        sum_into_copy(value)
        for value in build_counted_loop(iterations, [x * 2, x * 3], lambda a, b: [b, add_in_place(a)])
    ]


@declare_exact_case("while", ITERATIONS)
def condition_read_after_the_loop(iterations):
    zero = paddle.zeros([], "int64")
    condition = zero < iterations
    (counter,) = build_while(
        condition, [zero], lambda counter: [sum_into_copy(counter) + 1 < iterations, sum_into_copy(counter) + 1]
    )
    return [counter, condition.astype("int32")]


@declare_exact_case("while increment_ assign_out_", X, ITERATIONS)
def loop_with_only_side_effects(x, iterations):
    counter, a = paddle.sum(iterations * 0), x * 2

    def body(unused):
        _C_ops.assign_out_(paddle.concat([a, x]), a)
        return [_C_ops.increment_(counter, 1.0) < iterations, unused]

    return [*build_while(counter < iterations, [x * 3], body), sum_into_copy(a), sum_into_copy(counter)]


def unknown_write(x):
    a = x * 2
    _C_ops.relu_(a)
    return [sum_into_copy(a)]


add_exact_case("unknown_op_", unknown_write, X, edit=rename_op("relu", "unknown_op_"), refused="unknown_op_")


@declare_exact_case("while set_value_with_tensor_", f32(N, 4), ITERATIONS)
def buffer_filled_by_columns(x, iterations):
    def body(buffer, column):
        buffer[:, column] = x[:, 0] + column.astype("float32")
        return [buffer, column + 1]

    return build_counted_loop(iterations, [paddle.zeros_like(x), paddle.zeros([], "int64")], body)


class Counter(nn.Layer):
    def __init__(self, is_in_loop):
        super().__init__()
        self.is_in_loop = is_in_loop
        self.register_buffer("accumulator", paddle.ones([3]))

    def forward(self, x, iterations):
        accumulator = self.accumulator
        if self.is_in_loop:
            for _ in range(iterations):
                accumulator = _C_ops.add_(accumulator, x)
            return accumulator * 2
        return _C_ops.add_(paddle.jit.dy2static.Ld(accumulator), x) * iterations.astype("float32")


for is_in_loop in False, True:
    case("add_ parameter", lambda: Counter(is_in_loop), f32(3), ITERATIONS, refused="keeps no state between runs")


def generate_steps(rng, depth, value_count):
    """Returns steps that refer to earlier values by index, and the new `value_count`."""
    steps = []
    for _ in range(rng.randint(2, 5)):
        kind = rng.choice(["sum", "sum", "increment", "increment", "assign", "view"] + ["if", "while"] * (depth < 3))
        operand_indices = [rng.randrange(value_count) for _ in range(2)]
        count = rng.randint(0, 2)
        bodies = [generate_body(rng, depth + 1, value_count, count) for _ in range(2 * (kind == "if"))]
        if kind == "while":
            bodies = [generate_body(rng, depth + 1, value_count + count, count)]
        steps.append((kind, operand_indices, count, rng.randrange(3), bodies))
        value_count += count if bodies else kind in ("sum", "view")
    return steps, value_count


def generate_body(rng, depth, value_count, count):
    steps, value_count = generate_steps(rng, depth, value_count)
    return steps, [rng.randrange(value_count) for _ in range(count)]


def run_steps(steps, values, flags, iterations):
    def run_body(body, *arguments):
        inner = run_steps(body[0], [*values, *arguments], flags, iterations)
        return [sum_into_copy(inner[index]) for index in body[1]]

    for kind, operand_indices, count, selector, bodies in steps:
        a, b = (values[index] for index in operand_indices)
        if kind == "sum":
            values.append(sum_into_copy(a, b) * 0.5)
        elif kind == "view":
            values.append(_C_ops.share_data_(a))
        elif kind == "increment":
            add_in_place(a, selector + 1.0)
        elif kind == "assign":
            _C_ops.assign_out_(sum_into_copy(a, b), b)
        elif kind == "if":
            values += build_if(flags[selector], lambda: run_body(bodies[0]), lambda: run_body(bodies[1]))
        else:
            values += build_counted_loop(
                iterations[selector],
                [sum_into_copy(a), sum_into_copy(b)][:count],
                lambda *args: run_body(bodies[0], *args),
            )
    return values


@property_test
def nested_programs(rng):
    steps, _ = generate_steps(rng, 0, 2)
    add_exact_case(
        "",
        lambda x, flags, iterations: [
            sum_into_copy(value) for value in run_steps(steps, [x * 2, x * 3], flags, iterations)
        ],
        f32((2, 3, 1, 2)),
        boolean(3),
        i64(3, lo=0, hi=3),
    )


def write_to_branch_result(x, y, condition):
    """`pair` never shares memory with `target`, but both may share it with `triple`."""
    pair, triple = x * 2, y * 2
    amount = cond(condition, lambda: pair, lambda: triple).sum()
    target = cond(condition, lambda: y + 1, lambda: triple)
    target[0] = amount
    return pair, target


for first in f32(2), f32(N, 2):
    case(
        "if set_value_with_tensor",
        write_to_branch_result,
        first,
        f32(*[1] * (len(first.dims) - 1), 3),
        boolean.of(True, False),
    )
