"""Loops that onnx-simplify rewrites. test_loop_passes.py checks that it does."""

import paddle
import paddle.nn.functional as F
from paddle import nn

from harness import N, boolean, case, f32, i64

from ._programs import add_exact_case, build_counted_loop, build_if, build_while

ITERATIONS = i64.of(0, 1, 4)


def make_scalar(value):
    return paddle.full([], value, "int64")


def build_bounded_loop(limit, initial, body):
    """Runs 1 to `limit` iterations. `body` gets the iteration index, and returns the next condition first."""

    def build_body(iteration, *values):
        condition, *values = body(iteration, *values)
        iteration = iteration + 1
        return [paddle.logical_and(iteration < make_scalar(limit), condition), iteration, *values]

    return build_while(paddle.full([], True), [make_scalar(0), *initial], build_body)


# Hoisting


def invariant_projection(x, memory, w, iterations):
    return build_counted_loop(iterations, [x], lambda x: [paddle.tanh(x + F.relu(paddle.matmul(memory, w)).sum(1))])


add_exact_case("while", invariant_projection, f32(N, 4), f32(N, 5, 3), f32(3, 4), ITERATIONS)

# With zero iterations, an invalid index, shape or divisor must not cause a failure.
add_exact_case(
    "while",
    lambda x, index, iterations: build_counted_loop(iterations, [x], lambda y: [y + paddle.gather(x, index)]),
    f32(3),
    i64.of([7], [1], [2]),
    ITERATIONS,
)
for invariant in paddle.add, paddle.matmul, lambda a, b: a.reshape([3, 3]) + b[0, 0]:
    add_exact_case(
        "while",
        lambda x, a, b, iterations: build_counted_loop(iterations, [x], lambda x: [x + invariant(a, b).sum()]),
        f32(2),
        f32((2, 3), (4, 3)),
        f32((5, 3), (7, 3)),
        ITERATIONS,
    )
add_exact_case(
    "while",
    lambda x, d, iterations: build_counted_loop(iterations, [x], lambda y: [y + x // d]),
    i64(3),
    i64.of(0, 2, 3),
    ITERATIONS,
)


def nested_loops(x, y, rows, columns):
    return build_counted_loop(
        rows, [x], lambda x: build_counted_loop(columns, [x], lambda z: [z * 0.5 + paddle.sin(x) + paddle.cos(y)])
    )


add_exact_case("while", nested_loops, f32(N, 3), f32(N, 3), i64.of(0, 2, 3), i64.of(2, 0, 3))


def attend_with_cache(x, cache, memory, w):
    """Reuses the cached keys if the cache is full."""
    is_full = paddle.shape(cache)[1] == make_scalar(5)
    [keys] = build_if(is_full, lambda: [cache], lambda: [paddle.matmul(memory, w)])
    return [paddle.tanh(x + keys.mean(1)), keys]


for cached in 0, 5, (0, 5, 2):
    specs = f32(2, 4), f32(2, cached, 4), f32(2, 5, 3), f32(3, 4)

    def cache_with_optional_iteration(x, cache, memory, w, iterations):
        x, cache = build_counted_loop(iterations, [x, cache], lambda *values: attend_with_cache(*values, memory, w))
        return [x, cache.sum(1)]

    def cache_with_first_iteration(x, cache, memory, w, stop):
        return build_bounded_loop(
            4, [x, cache], lambda iteration, *values: [iteration != stop, *attend_with_cache(*values, memory, w)]
        )

    add_exact_case("while if", cache_with_optional_iteration, *specs, ITERATIONS)
    add_exact_case("while if", cache_with_first_iteration, *specs, i64.of(0, 2, 9))


def cache_that_changes(x, cache, memory, w, iterations):
    def body(x, cache):
        x, keys = attend_with_cache(x, cache, memory, w)
        return [x, keys * 2]

    return build_counted_loop(iterations, [x, cache], body)[:1]


add_exact_case("while if", cache_that_changes, f32(2, 4), f32(2, 0, 4), f32(2, 5, 3), f32(3, 4), ITERATIONS)


def late_branch(x, index, stop):
    def body(iteration, y):
        return [
            iteration != stop,
            *build_if(iteration > make_scalar(1), lambda: [y + paddle.gather(x, index)], lambda: [y * 2]),
        ]

    return build_bounded_loop(4, [x], body)


add_exact_case("while if", late_branch, f32(3), i64.of([7], [1]), i64.of(1, 9))

# Carried values


def last_value_is_invariant(x, y, stop):
    return build_bounded_loop(3, [x, x], lambda iteration, a, b: [iteration != stop, a + b, y * 2])


add_exact_case("while", last_value_is_invariant, f32(N, 3), f32(N, 3), i64.of(0, 1, 9))
add_exact_case(
    "while",
    lambda x, y, iterations: build_counted_loop(iterations, [x], lambda _: [y * 2]),
    f32(N, 3),
    f32(N, 3),
    ITERATIONS,
)


def swapped_values(x, y, iterations):
    """The shape of `x` is valid for one iteration only."""
    x, y, sizes = build_counted_loop(
        iterations, [x, y, make_scalar(0)], lambda a, b, sizes: [b, a, sizes * 10 + paddle.shape(a)[0]]
    )
    return [paddle.concat([x, y]), sizes]


add_exact_case("while", swapped_values, f32(N, 3), f32((4, 1), 3), ITERATIONS)


def break_statement(x, limit, may_break):
    for _ in range(make_scalar(5)):
        x = x + 1
        if paddle.logical_and(x.max() > limit, may_break):
            break
    return x


case("while", break_statement, f32(N, 3), f32.of(-9, 5, 99), boolean.of(True, True, False))

# Buffers


def write_row(buffer, axis, iteration, row):
    start = iteration.reshape([1])
    return paddle._C_ops.set_value_with_tensor(buffer, row.unsqueeze(axis), [start], [start + 1], [1], [axis], [], [])


for axis, size, offset in (0, 5, 0), (1, 5, 0), (2, 5, 0), (1, 7, 0), (1, 3, 0), (1, 7, 1):

    def buffer_filled_by_rows(x, buffer, stop):
        def body(iteration, x, buffer):
            x = paddle.sin(x) + 1
            return [iteration != stop, x, write_row(buffer, axis, iteration + offset if offset else iteration, x)]

        return build_bounded_loop(5, [x, buffer * 1.0], body)

    sizes = [2, 3]
    sizes.insert(axis, size)
    add_exact_case("while set_value_with_tensor", buffer_filled_by_rows, f32(2, 3), f32(*sizes), i64.of(0, 2, 9))


def decoder_with_buffers(x, limit):
    rows = paddle.zeros([x.shape[0], 6, 3])
    end_flags = paddle.zeros([x.shape[0], 6], "int32")
    last = make_scalar(0)
    for iteration in range(make_scalar(6)):
        x = x + 1
        rows[:, iteration, :] = x
        end_flags[:, iteration] = (x.max(1) > limit).astype("int32")
        last = iteration
        if (end_flags == 1).any(-1).all():
            break
    return rows, rows[:, : last + 1], end_flags


case("while", decoder_with_buffers, f32(N, 3), f32.of(-9, 5, 99))

# Matrix products


class Decoder(nn.Layer):
    def __init__(self, has_bias):
        super().__init__()
        self.head = nn.Sequential(nn.LayerNorm(4), nn.Linear(4, 16, bias_attr=has_bias), nn.Linear(16, 4))

    def forward(self, x, iterations):
        for _ in range(iterations):
            x = paddle.concat([x, self.head(x)[:, -1].unsqueeze(1)], 1)
        return x


for has_bias in None, False:
    case("while matmul", lambda: Decoder(has_bias), f32(N, (1, 2), 4), ITERATIONS)
