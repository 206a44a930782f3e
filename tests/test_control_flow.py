"""Control flow and in-place ops for which Paddle can't be the reference: it fails, or corrupts aliased values."""

import json
import random
import subprocess

import numpy as np
import onnx
import onnxruntime
import pytest

from paths import BIN

OPSETS = [10, 11, 13, 17]


class OpStreamBuilder:
    """Writes an op stream. Values are ids, and bodies are functions that return what they yield."""

    def __init__(self):
        self.block = []
        self.last_id = 0

    def allocate_ids(self, count):
        self.last_id += count
        return list(range(self.last_id - count + 1, self.last_id + 1))

    def add_multi_result_op(self, name, operands, count, bodies=(), **attrs):
        results = self.allocate_ids(count)
        self.block.append((name, list(operands), results, attrs, bodies))
        return results

    def add_op(self, name, *operands, **attrs):
        return self.add_multi_result_op(name, operands, 1, **attrs)[0]

    def add_input(self, name, dtype, *shape):
        return self.add_multi_result_op("data", [], 1, name_=name, dtype=dtype, shape=shape)[0]

    def add_scalar(self, value, dtype="int64"):
        return self.add_op("full", shape=[], value=value, dtype=dtype)

    def add_concat(self, axis, *parts):
        return self.add_op("concat", self.add_op("builtin.combine", *parts), self.add_scalar(axis))

    def build_body(self, function, argument_count=0):
        outer, self.block, arguments = self.block, [], self.allocate_ids(argument_count)
        self.add_multi_result_op("cf.yield", function(*arguments), 0)
        body, self.block = self.block, outer
        return arguments, body

    def add_if(self, condition, *functions):
        bodies = [self.build_body(function) for function in functions]
        return self.add_multi_result_op("if", [condition], len(bodies[0][1][-1][1]), bodies)

    def add_loop(self, trip_count, initial, function):
        def build_body(counter, *values):
            values, counter = function(*values), self.add_op("add", counter, self.add_scalar(1))
            return [self.add_op("less_than", counter, trip_count), counter, *values]

        zero, count = self.add_scalar(0), 1 + len(initial)
        operands = [self.add_op("less_than", zero, trip_count), zero, *initial]
        return self.add_multi_result_op("while", operands, count, [self.build_body(build_body, count)])[1:]

    def add_outputs(self, *values):
        for column, value in enumerate(values):
            self.add_op("fetch", value, name_=f"y{column}", col=column)
        return self

    def generate_lines(self, block):
        for name, operands, results, attrs, bodies in block:
            attrs = {key.rstrip("_"): value for key, value in attrs.items()}
            types = {key: attrs[key] for key in ("dtype", "shape") if name == "data"}
            yield {
                "op": name,
                "in": operands,
                "out": [{"id": value_id} | types for value_id in results],
                "attrs": attrs,
            }
            for arguments, body in bodies:
                yield {"block": "begin", "args": [{"id": value_id} for value_id in arguments]}
                yield from self.generate_lines(body)
                yield {"block": "end"}

    def format_stream(self):
        lines = [
            {"stream": "pir-ops", "version": 1, "program_version": 3},
            *self.generate_lines(self.block),
            {"end": True},
        ]
        return "".join(json.dumps(line) + "\n" for line in lines).encode()

    def run_lowering(self, opset=17):
        command = [BIN / "pir2onnx-nodes", "--opset", str(opset)]
        return subprocess.run(command, input=self.format_stream(), capture_output=True, timeout=60, check=False)

    def get_refusal_message(self):
        process = self.run_lowering()
        assert process.returncode == 1
        return process.stderr.decode()

    def convert_model(self, opset=17):
        process = self.run_lowering(opset)
        assert process.returncode == 0, process.stderr.decode()
        model = subprocess.run([BIN / "onnx-assemble"], input=process.stdout, capture_output=True, check=True).stdout
        return onnx.load_from_string(model)

    def load_model(self, opset=17):
        model = self.convert_model(opset)
        onnx.checker.check_model(model, full_check=True)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        return lambda **feed: session.run(None, {name: np.asarray(value) for name, value in feed.items()})


def interpret_block(block, values, feed, outputs):
    """Arrays are passed by reference and never copied, as in Paddle's executor."""
    for name, operands, results, attrs, bodies in block:
        inputs = [values[operand] for operand in operands]
        match name:
            case "cf.yield":
                return inputs
            case "data":
                inputs = [np.array(feed[attrs["name_"]])]
            case "full":
                inputs = [attrs["value"]]
            case "add" | "subtract" | "less_than":
                inputs = [{"add": np.add, "subtract": np.subtract, "less_than": np.less}[name](*inputs)]
            case "add_":
                inputs[0] += inputs[1]
            case "assign_out_":
                inputs[1][...] = inputs[0]
                inputs.pop(0)
            case "fetch":
                outputs.append(inputs[0])
            case "if":
                inputs = interpret_block(bodies[0 if inputs[0] else 1][1], values, feed, outputs)
            case "while":
                while inputs[0]:
                    values.update(zip(bodies[0][0], inputs[1:], strict=True))
                    inputs = interpret_block(bodies[0][1], values, feed, outputs)
                inputs.pop(0)
        values.update(zip(results, inputs, strict=False))
    return outputs


def generate_ops(program, rng, values, flags, trip_counts, depth):
    def generate_body(count):
        return lambda *inner: rng.choices(
            generate_ops(program, rng, [*values, *inner], flags, trip_counts, depth + 1), k=count
        )

    for _ in range(rng.randint(1, 5)):
        a, b, count = rng.choice(values[-3:]), rng.choice(values), rng.randint(1, 3)
        match rng.choice(["subtract", "add_", "add_", "assign_out_", "share_data_"] + ["if", "while"] * (depth < 3)):
            case "subtract" | "add_" as name:
                values.append(program.add_op(name, a, b))
            case "assign_out_":
                program.add_op("assign_out_", program.add_op("add", a, b), b)
            case "share_data_":
                values.append(program.add_op("share_data_", b))
            case "if":
                values += program.add_if(rng.choice(flags), generate_body(count), generate_body(count))
                program.add_op("assign_", values[-1])  # Otherwise Paddle would discard the `if`.
            case "while":
                values += program.add_loop(
                    rng.choice(trip_counts), rng.choices(values, k=count - 1), generate_body(count - 1)
                )
    return values


@pytest.mark.parametrize("seed", range(60))
def test_in_place_write_is_visible_in_every_alias(seed):
    rng, program = random.Random(seed), OpStreamBuilder()
    values = [program.add_input(name, "int64", 2) for name in "xy"]
    flags, trip_counts = (
        [program.add_input(name, "bool") for name in "fg"],
        [program.add_input(name, "int64") for name in "mn"],
    )
    for _ in range(2):
        generate_ops(program, rng, values, flags, trip_counts, 0)
    run = program.add_outputs(*rng.choices(values, k=4)).load_model(rng.choice(OPSETS))
    for _ in range(6):
        feed = {name: [rng.randint(-9, 9), rng.randint(1, 99)] for name in "xy"}
        feed |= {name: rng.random() < 0.5 for name in "fg"} | {name: rng.randint(0, 3) for name in "mn"}
        np.testing.assert_array_equal(run(**feed), interpret_block(program.block, {}, feed, []))


@pytest.mark.parametrize("opset", OPSETS)
def test_a_false_assert_fails_the_run(opset):
    program = OpStreamBuilder()
    x, n = program.add_input("x", "float32", 2), program.add_input("n", "int64")

    def body(counter):
        program.add_multi_result_op(
            "assert",
            [program.add_op("less_than", counter, program.add_scalar(3)), program.add_op("builtin.combine")],
            0,
            summarize=20,
        )
        return [program.add_op("add", counter, program.add_scalar(1))]

    program.add_loop(n, [program.add_scalar(0)], body)
    run = program.add_outputs(x).load_model(opset)
    np.testing.assert_array_equal(run(x=np.float32([1, 2]), n=3), [[1, 2]])
    with pytest.raises(Exception, match="out of data bounds"):
        run(x=np.float32([1, 2]), n=4)


@pytest.mark.parametrize("opset", OPSETS)
def test_array_items_may_differ_in_shape_and_be_empty(opset):
    program = OpStreamBuilder()
    items, n = [program.add_input(name, "float32", -1, -1) for name in "xy"], program.add_input("n", "int64")
    array = program.add_op("create_array", dtype="float32")
    program.add_loop(
        n,
        [],
        lambda: [program.add_op("array_write_", array, item, program.add_op("array_length", array)) for item in items][
            :0
        ],
    )
    concatenated = program.add_multi_result_op("array_to_tensor", [array], 2, axis=0, use_stack=False)
    run = program.add_outputs(*concatenated, program.add_op("array_read", array, program.add_scalar(1))).load_model(
        opset
    )
    for first, second in ((2, 3), (1, 3)), ((2, 3), (0, 3)), ((0, 3), (2, 3)), ((2, 0), (3, 0)):
        x, y = (np.arange(np.prod(shape), dtype="float32").reshape(shape) for shape in (first, second))
        for actual, expected in zip(
            run(x=x, y=y, n=2), [np.concatenate([x, y] * 2), [len(x), len(y)] * 2, y], strict=True
        ):
            assert actual.shape == np.shape(expected) and (actual == expected).all()


def test_lists_pass_through_branches_and_loops():
    program = OpStreamBuilder()
    x, flag, n = program.add_input("x", "int64", 1), program.add_input("flag", "bool"), program.add_input("n", "int64")
    pair = program.add_if(
        flag, *[lambda k=k: [program.add_op("builtin.combine", x, program.add_concat(0, *[x] * k))] for k in (2, 3)]
    )
    (pair,) = program.add_loop(
        n,
        pair,
        lambda pair: [
            program.add_op("builtin.combine", *program.add_multi_result_op("builtin.split", [pair], 2)[::-1])
        ],
    )
    run = program.add_outputs(*program.add_multi_result_op("builtin.split", [pair], 2)).load_model()
    assert [len(item) for item in run(x=[5], flag=True, n=0) + run(x=[5], flag=False, n=3)] == [1, 2, 3, 1]


def test_scan_outputs_keep_their_shape_after_zero_iterations():
    program = OpStreamBuilder()
    run = program.add_outputs(
        program.add_op("gather_tree", *(program.add_input(name, "int64", -1, -1, -1) for name in "xy"))
    ).load_model()
    empty = np.zeros((0, 2, 3), "int64")
    assert run(x=empty, y=empty)[0].shape == empty.shape


def get_carried_shapes(model):
    (loop,) = (node for node in model.graph.node if node.op_type == "Loop")
    shapes = (value.type.tensor_type.shape.dim for value in loop.attribute[0].g.input[2:])
    return [[dim.dim_value if dim.HasField("dim_value") else None for dim in shape] for shape in shapes]


def test_only_dims_that_change_become_dynamic():
    program = OpStreamBuilder()
    x, n = program.add_input("x", "float32", 2, 1, 4), program.add_input("n", "int64")
    empty = program.add_op("full", shape=[2, 0, 4], value=0, dtype="float32")
    program.add_outputs(
        *program.add_loop(
            n,
            [x, empty, x],
            lambda a, cache, previous_cache: [program.add_op("add", a, a), program.add_concat(1, cache, a), cache],
        )
    )
    assert get_carried_shapes(program.convert_model()) == [[], [2, 1, 4], [2, None, 4], [2, None, 4]]


def test_dead_unchanged_and_repeated_values_are_not_carried():
    program = OpStreamBuilder()
    x, y, n = (
        program.add_input("x", "float32", 2),
        program.add_input("y", "float32", 3),
        program.add_input("n", "int64"),
    )

    def body(a, duplicate, dead, unchanged):
        return [*[program.add_op("add", a, duplicate)] * 2, program.add_op("unknown_op", dead), unchanged]

    a, duplicate, _, unchanged = program.add_loop(n, [x, x, y, y], body)
    assert get_carried_shapes(program.add_outputs(a, duplicate, unchanged).convert_model()) == [[], [2]]


@pytest.mark.parametrize("change", ["size", "rank", "array"])
def test_deep_nesting_takes_no_exponential_time(change):
    program = OpStreamBuilder()
    x, n = program.add_input("x", "float32", 2), program.add_input("n", "int64")
    array = program.add_op("create_array", dtype="float32")

    def build_nested_loop(depth):
        def body(a):
            if change == "array":
                program.add_op("array_write_", array, a, program.add_op("array_length", array))
            inner = build_nested_loop(depth - 1) if depth else x
            return [program.add_op("add", a, inner) if change == "rank" else program.add_concat(0, a, inner)]

        return program.add_loop(n, [program.add_scalar(0, "float32") if change == "rank" else x], body)[0]

    program.add_outputs(build_nested_loop(20 if change == "rank" else 29), program.add_op("array_length", array))
    process = program.run_lowering()
    assert process.returncode == 0 and len(process.stdout) < 4_000_000


def test_refusal_is_counted_once_if_its_body_is_lowered_repeatedly():
    program = OpStreamBuilder()
    x, n = program.add_input("x", "float32", 2), program.add_input("n", "int64")
    program.add_outputs(
        *program.add_loop(
            n,
            [program.add_scalar(0, "float32"), x],
            lambda a, b: [program.add_op("add", a, x), program.add_op("unknown_op", b)],
        )
    )
    assert "can't convert unknown_op (1 time)" in program.get_refusal_message()


def test_refusal_in_only_the_first_iteration_is_reported():
    program = OpStreamBuilder()
    x, n = program.add_input("x", "float32", 2), program.add_input("n", "int64")
    program.add_outputs(
        *program.add_loop(
            n,
            [program.add_scalar(0, "float32"), x],
            lambda a, b: [program.add_op("add", a, x), program.add_concat(0, a, b)],
        )
    )
    assert "can't convert concat" in program.get_refusal_message()


@pytest.mark.parametrize(
    ("yielded", "message"), [(0, "has 1 yielded values, but needs 2"), (2, "has 3 yielded values, but needs 2")]
)
def test_body_with_wrong_yield_count_is_refused_with_its_line(yielded, message):
    program = OpStreamBuilder()
    x, flag = program.add_input("x", "float32", 2), program.add_input("flag", "bool")
    program.add_outputs(
        *program.add_multi_result_op("while", [flag, x], 1, [program.build_body(lambda a: [flag, *[a] * yielded], 1)])
    )
    assert f"line 4: while: {message}" in program.get_refusal_message()
