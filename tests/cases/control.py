"""Branches and loops."""

import paddle
import paddle.nn.functional as F
from paddle import _C_ops, nn
from paddle.static.nn.control_flow import Assert

from harness import N, boolean, case, f32, f64, i32, i64, rename_op, set_attributes
from harness.edits import find_top_op
from pir_verify.program import get_op_name, get_top_ops

from ._programs import add_exact_case, build_counted_loop, build_if, build_while, sum_into_copy

ITERATIONS = i64.of(0, 1, 4)
NONZERO_ITERATIONS = i64.of(1, 4)
FLAG = boolean.of(True, False)


def flatten_with_rank(x):
    """An output must have a static rank, so this returns `x` flattened, and its rank."""
    return x.reshape([-1]), paddle.shape(paddle.shape(x))


# Branches


def two_results(x, flag):
    if flag:
        y, z = x * 2, x.sum(0)
    else:
        y, z = paddle.concat([x, x]), x[0]
    return y, z


for flag in FLAG, boolean.of([True], [False]), boolean.of([[False]], [[True]]):
    case("if", two_results, f32(N, 3), flag)


def outer_and_duplicate_results(x, y, flag):
    if flag:
        a, b, c = x, x, paddle.ones([2])
    else:
        a, b, c = y, x * 2, paddle.zeros([3])
    return paddle.concat([a, b, a]), c


case("if", outer_and_duplicate_results, f32(N, 3), f32(N, 3), FLAG)


def scalar_results(number, boolean_value, flag):
    if flag:
        number, boolean_value = paddle.full([], 7, "int64"), paddle.full([], True)
    return number, boolean_value


case("if", scalar_results, i64(), boolean(), FLAG)


def scalar_arithmetic_in_branch(number, flag):
    if flag:
        number = number * 2 + 1
    return number


def pad_if_odd(x):
    odd = x.shape[2] % 2
    if odd > 0:
        x = F.pad(x, [0, 0, 1, 2], value=-1.0)
    return x


for dtype in f32, i64:
    case("if", scalar_arithmetic_in_branch, dtype(), FLAG)
case("if", pad_if_odd, f32(N, 2, (3, 4), 2))


def nested_branches(x, k):
    if k > 1:
        if k > 2:
            x = x + 1
        x = x * 2
    elif k > 0:
        x = x - 5
    return x


case("if", nested_branches, f32(N, 3), i64.of(0, 1, 2, 3))


add_exact_case(
    "if",
    lambda x: build_if(paddle.shape(x)[1] == 3, lambda: [x * 2], lambda: [x * 3]),
    f32(N, 3),
)
add_exact_case("if", lambda x, flag: [*build_if(flag, list), x * 2], f32(N, 3), FLAG)
add_exact_case("if", lambda x, flag: build_if(flag, lambda: [x, x], lambda: [x * 2] * 2), f32(N, 3), FLAG)

# Loops


def double_in_loop(x, iterations):
    for _ in range(iterations):
        x = x + x
    return x


for dtype in f32, f64, i32, i64:
    case("while", double_in_loop, dtype(N, 3), ITERATIONS)


def vector_condition(x, iterations):
    counter = paddle.zeros([1], "int64")
    while counter < iterations:
        x, counter = x * 0.5 + 1, counter + 1
    return x, counter


case("while", vector_condition, f32(N, 3), i64.of([0], [1], [4]))


def break_statement(x):
    counter = paddle.zeros([], "int64")
    while counter < 8:
        x = x * 2
        if x.max() > 20:
            break
        counter = counter + 1
    return x, counter


case("while if", break_statement, f32.of([1.0, 2.0], [30.0, 1.0], [0.01, 0.02]))


def continue_statement(x, iterations):
    for iteration in range(iterations):
        if iteration % 2 == 1:
            continue
        x = x + iteration.astype("float32") + 1
    return x


case("while if", continue_statement, f32(N, 3), ITERATIONS)


def nested_and_sequential_loops(x, outer, inner):
    for _ in range(outer):
        for _ in range(inner):
            x = paddle.concat([x, x[:1] + 1])
        x = x * 0.5
    for _ in range(inner):
        x = x + 1
    return x


case("while", nested_and_sequential_loops, f32(N, 3), ITERATIONS, i64.of(2, 0, 3))


def loop_in_a_branch(x, iterations, flag):
    if flag:
        for _ in range(iterations):
            x = x + 2
    return x


case("while if", loop_in_a_branch, f32(N, 3), ITERATIONS, boolean.of(True, False, True))


def one_value_carried_twice(x, iterations):
    a = b = x * 2
    for _ in range(iterations):
        a, b = a + 1, b * 2
    return a, b


case("while", one_value_carried_twice, f32(N, 3), ITERATIONS)


add_exact_case(
    "while",
    lambda x, y, n: build_counted_loop(n, [x * 2, y * 2], lambda a, b: [b, a]),
    f32(N, 3),
    f32(4, 3),
    ITERATIONS,
)
add_exact_case(
    "while",
    lambda x, n: build_counted_loop(n, [x * 2, x * 3], lambda a, b: [a, sum_into_copy(a, b)]),
    f32(N, 3),
    ITERATIONS,
)
add_exact_case(
    "while",
    lambda x, y, n: build_counted_loop(n, [x * 2, x * 3], lambda a, b: [y, sum_into_copy(a, b)]),
    f32(3),
    f32(3),
    ITERATIONS,
)
add_exact_case(
    "while",
    lambda x, n: build_counted_loop(n, [x * 2] * 2, lambda a, b: [sum_into_copy(a, b)] * 2),
    f32(N, 3),
    ITERATIONS,
)
add_exact_case(
    "while",
    lambda x, n: build_counted_loop(n, [x * 2, x * 3], lambda a, b: [sum_into_copy(a, a)] * 2),
    f32(N, 3),
    ITERATIONS,
)
add_exact_case(
    "while", lambda x: build_while(paddle.full([], False), [x * 2], lambda a: [a.sum() > 0, a.sum(0)]), f32(N, 3)
)

# Each value gets the shape of the preceding value, one iteration later.
add_exact_case(
    "while",
    lambda x, n: build_counted_loop(
        n, [x * k for k in range(2, 12)], lambda a, *rest: [paddle.concat([a, x]), a, *rest[:-1]]
    ),
    f32(2),
    i64.of(0, 3, 12),
)


def cache_that_starts_empty(x, iterations):
    cache = paddle.zeros([x.shape[0], 0, 4])
    for iteration in range(iterations):
        if iteration > 0:
            x = x + paddle.gather(cache, paddle.zeros([1], "int64"), 1)
        cache = paddle.concat([cache, x], 1)
    return cache, x


case("while if", cache_that_starts_empty, f32(N, 1, 4), ITERATIONS)


def index_invalid_in_first_iteration(x, iterations):
    rows = x
    for iteration in range(iterations):
        if iteration > 0:
            x = x + paddle.gather(rows, paddle.ones([1], "int64"))
        rows = paddle.concat([rows, x])
    return rows


case("while if", index_invalid_in_first_iteration, f32(1, 4), ITERATIONS)


def incorrect_recorded_shapes(x, iterations):
    for _ in range(iterations):
        x = paddle.concat([x, x]) + 1
    return x * 2, paddle.shape(x * 3)


case("while", incorrect_recorded_shapes, f32(3), ITERATIONS)


def first_assigned_in_the_body(x, iterations):
    for iteration in range(iterations):
        last = paddle.concat([x, x.astype("int64").astype(x.dtype)], 1)
        number = iteration * 2
    return last[:, 1:], number


for dtype in f32, i64, boolean:
    case("while", first_assigned_in_the_body, dtype(N, 3), NONZERO_ITERATIONS)


def placeholder_after_zero_iterations(x, iterations):
    for _ in range(iterations):
        last = x * 2
    return last.sum()


case("while", placeholder_after_zero_iterations, f32(N, 3), ITERATIONS)


# Ranks and dtypes that change


def scalar_plus_matrix(x, iterations):
    accumulator = paddle.ones([])
    for _ in range(iterations):
        accumulator = accumulator + x
    return flatten_with_rank(accumulator * 2), accumulator.sum(), flatten_with_rank(accumulator.unsqueeze(0) + x)


case("while", scalar_plus_matrix, f32(N, 3), ITERATIONS)


def scalar_plus_matrix_constant_trip_count(x):
    accumulator, counter = paddle.ones([]), paddle.zeros([], "int64")
    while counter < 3:
        accumulator, counter = accumulator * 2 + x, counter + 1
    return accumulator


case("while", scalar_plus_matrix_constant_trip_count, f32(N, 3))


def scalar_plus_matrix_as_an_output(x, iterations):
    accumulator = paddle.ones([])
    for _ in range(iterations):
        accumulator = accumulator + x
    return accumulator


case("while", scalar_plus_matrix_as_an_output, f32(N, 3), NONZERO_ITERATIONS)


def python_zero_plus_matrix(x, iterations):
    accumulator = 0
    for _ in range(iterations):
        accumulator = accumulator + x
    return accumulator


case("while", python_zero_plus_matrix, f32(N, 3), NONZERO_ITERATIONS)


def scalar_plus_vector_nested(x, outer, inner):
    accumulator = paddle.ones([])
    for _ in range(outer):
        for _ in range(inner):
            accumulator = accumulator + x
        accumulator = accumulator * 2
    return flatten_with_rank(accumulator)


case("while", scalar_plus_vector_nested, f32(3), ITERATIONS, i64.of(2, 0, 3))


def scalar_counter_plus_vector(x, iterations):
    counter = paddle.zeros([], "int64")
    while counter < iterations:
        x, counter = x + counter.astype("float32"), counter + paddle.ones([1], "int64")
    return flatten_with_rank(counter), x


case("while", scalar_counter_plus_vector, f32(6, 2), ITERATIONS)


def vector_to_scalar(x, iterations):
    for _ in range(iterations):
        x = x.sum() + 1
    return flatten_with_rank(x)


case("while", vector_to_scalar, f32(3), ITERATIONS)


def branches_of_different_ranks(x, iterations, flag):
    accumulator = paddle.ones([])
    for _ in range(iterations):
        accumulator = accumulator + x
    if flag:
        accumulator = x.sum()
    return flatten_with_rank(accumulator + 1)


case("while if", branches_of_different_ranks, f32(3), ITERATIONS, boolean.of(True, False, True))


add_exact_case(
    "while",
    lambda x, n: flatten_with_rank(*build_counted_loop(n, [x * 2], lambda a: [a[None] + 1][:1])),
    f32(3),
    i64.of(0, 1),
    refused="rank",
)
add_exact_case(
    "while",
    lambda x, n: build_counted_loop(n, [x * 2], lambda a: [a.astype("int32")]),
    f32(3),
    ITERATIONS,
    refused="float32 or int32",
)


class Decoder(nn.Layer):
    """Greedy decoding that ends when every row has given token 0."""

    def __init__(self):
        super().__init__()
        self.embedding, self.head = nn.Embedding(5, 8), nn.Linear(8, 5)

    def forward(self, state):
        tokens = paddle.ones([state.shape[0], 1], "int64")
        history = paddle.zeros([state.shape[0], 0, 8])
        iteration = paddle.zeros([], "int64")
        while iteration < 12:
            history = paddle.concat([history, self.embedding(tokens[:, -1:])], 1)
            state = paddle.sin(state * 3 + history.mean(1))
            scores = F.softmax(self.head(state))
            tokens = paddle.concat([tokens, scores.argmax(-1, keepdim=True)], 1)
            if (tokens == 0).any(1).all():
                break
            iteration = iteration + 1
        return tokens, scores


case("while if", Decoder, f32((1, 3, 2, 1), 8))

# Related ops


class Tanh(paddle.autograd.PyLayer):
    @staticmethod
    def forward(context, x, y):
        return paddle.tanh(x), x * y

    @staticmethod
    def backward(context, first, second):
        return first, second


def custom_gradient(x, y):
    return Tanh.apply(x, y)


case("pylayer", custom_gradient, f32(N, 3), f32(N, 3))


def assert_in_loop(x, iterations, flag, dtype):
    def body(a):
        return build_if(flag, lambda: [Assert(iterations < 5, [a]), a + 1][1:], lambda: [a + 2])

    Assert(iterations >= 0)
    return [(build_counted_loop(iterations, [x * 2], body)[0] > 1).astype(dtype), x * 3]


for dtype in "float32", "bool", "int64":
    add_exact_case(
        "assert", lambda *inputs: assert_in_loop(*inputs, dtype), f32(N, 3), i64.of(2, 7, 0), boolean.of(True, False)
    )
add_exact_case("assert", lambda x: [Assert(paddle.shape(x)[1] == 3), x * 2][1:], f32(N, 3))
add_exact_case(
    "assert", lambda x: [Assert(paddle.shape(x)[1] == 4), x * 2][1:], f32(N, 3), refused="false for every input"
)


for dtype in f32, f64, i32, i64:
    add_exact_case("increment", lambda x: [_C_ops.increment(x, 3.0)], dtype(1))
add_exact_case("increment", lambda x: [_C_ops.increment(x, -2.5)], i64.of([7], [-7]))
add_exact_case("print", lambda x: [paddle.static.Print(x * 2, message="x") + 1], f32(N, 3))


def rewrite_to_select_input(program):
    """As Paddle translates the branches of a legacy model."""
    rename_op("where", "select_input")(program)
    set_attributes("if", fake_false_branch=True)(program)
    mask = find_top_op(program, "cast")["O"][0]["%"]
    find_top_op(program, "select_input")["I"][0]["%"] = mask


def legacy_branches(x, flag):
    flag.astype("int32")
    (first,) = build_if(~flag, lambda: [x * 2], lambda: [paddle.zeros([1])])
    (second,) = build_if(flag, lambda: [x + 5], lambda: [paddle.zeros([1])])
    return [_C_ops.where(flag, first, second)]


add_exact_case("select_input", legacy_branches, f32(N), boolean.of([True], [False]), edit=rewrite_to_select_input)


def rewrite_to_select_output(program):
    """Inserts select_output(mask, x). select_input reads only the result that the mask selects."""
    ops = {get_op_name(op): op for op in get_top_ops(program)}
    mask, (first, second) = ops["cast"]["O"][0], (ops[name]["O"][0] for name in ("sin", "cos"))
    ops["sin"].update({"#": "1.select_output", "I": [{"%": mask["%"]}, *ops["sin"]["I"]], "O": [first, second]})
    ops["sin"].pop("OA", None)
    ops["where"].update({"#": "1.select_input", "I": [{"%": value["%"]} for value in (mask, first, second)]})
    get_top_ops(program).remove(ops["cos"])


add_exact_case(
    "select_output",
    lambda x, flag: [flag.astype("int32"), _C_ops.where(flag, x.sin(), x.cos()) * 2][1:],
    f32(1),
    boolean.of([True], [False]),
    edit=rewrite_to_select_output,
)
