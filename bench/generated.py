"""Generates Paddle models of any size. Each has the input x, and ends in a softmax."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from node_streams import encode_tensor_header
from paddle_programs import Op, make_op, make_parameter, make_program, make_region, make_result

WIDTH = 16
INPUT_SHAPE = f"x=1,{WIDTH}"
LAST_OP = "softmax"
INPUT_ID, CONDITION_ID = 1, 2
FIRST_FREE_ID = 3


def _make_matrix_result(value_id: int, width: int = WIDTH) -> Op:
    return make_result(value_id, "f32", [-1, width])


def _make_scope_attribute(index: int) -> dict[str, tuple[str, object]]:
    return {"struct_name": ("0.a_str", f"/Net/Layer_{index // 4}/")}


def _make_input_op(name: str, output: Op, dtype: str, dims: list[int]) -> Op:
    return make_op("data", [], output, name=("0.a_str", name), shape=("1.a_intarray", dims), dtype=("1.a_dtype", dtype))


def _write_program(directory: Path, ops: Iterable[Op], last_id: int, width: int = WIDTH) -> Path:
    """Writes one op at a time. `last_id` is the result of the last op, and must be the highest value id."""
    path = directory / "generated.json"
    header_ops = [_make_input_op("x", _make_matrix_result(INPUT_ID, width), "float32", [-1, width]), "OPS"]
    trailer_ops = [
        make_op(LAST_OP, [last_id], _make_matrix_result(last_id + 1, width), axis=("0.a_i32", -1)),
        make_op(
            "fetch", [last_id + 1], _make_matrix_result(last_id + 2, width), name=("0.a_str", "y"), col=("0.a_i32", 0)
        ),
    ]
    encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
    head, tail = encode(make_program(header_ops + trailer_ops)).split('"OPS",')
    with path.open("w") as file:
        file.write(head)
        file.writelines(encode(item) + "," for item in ops)
        file.write(tail)
    path.with_suffix(".pdiparams").unlink(missing_ok=True)
    return path


def _generate_chain(first_id: int, count: int) -> Iterator[Op]:
    """No op can be folded, and every fourth op reads the input again."""
    for index, result_id in enumerate(range(first_id, first_id + count)):
        name = ("add", "tanh", "sigmoid", "sin")[index % 4]
        operands = [result_id - 1 if index else INPUT_ID, INPUT_ID][: 2 if name == "add" else 1]
        yield make_op(name, operands, _make_matrix_result(result_id), **_make_scope_attribute(index))


def write_op_chain(directory: Path, count: int) -> Path:
    return _write_program(directory, _generate_chain(FIRST_FREE_ID, count), FIRST_FREE_ID + count - 1)


def write_nested_loops(directory: Path, depth: int) -> Path:
    """Each level has 300 ops, and then a loop that contains the next level."""
    first_ids = iter(range(FIRST_FREE_ID, 10**9, 302))

    def build_level(remaining: int, start: int) -> tuple[list[Op], int]:
        first_id = next(first_ids)
        ops = [
            *_generate_chain(first_id, 300),
            make_op("add", [first_id + 299, start], _make_matrix_result(first_id + 300)),
        ]
        if not remaining:
            return ops, first_id + 300
        inner, last_id = build_level(remaining - 1, -remaining)
        yield_op = {"#": "2.yield", "A": [], "I": [{"%": CONDITION_ID}, {"%": last_id}], "O": []}
        body = make_region([*inner, yield_op], [{"#": -remaining, "TT": _make_matrix_result(0)["TT"]}])
        result_id = next(first_ids)
        return [
            *ops,
            make_op("while", [CONDITION_ID, first_id + 300], _make_matrix_result(result_id)) | {"regions": [body]},
        ], result_id

    ops, last_id = build_level(depth, INPUT_ID)
    return _write_program(
        directory, [_make_input_op("condition", make_result(CONDITION_ID, "bool", []), "bool", []), *ops], last_id
    )


def write_large_constant(directory: Path, length: int) -> Path:
    dims = [length // WIDTH, WIDTH]
    values = [{"#": "0.a_f64", "D": value} for value in np.random.default_rng(0).random(length, np.float32).tolist()]
    constant = make_op(
        "assign_value",
        [],
        make_result(FIRST_FREE_ID, "f32", dims),
        shape=("0.a_array", [{"#": "0.a_i32", "D": size} for size in dims]),
        dtype=("1.a_dtype", "float32"),
        values=("0.a_array", values),
    )
    return _write_program(
        directory,
        [constant, make_op("add", [INPUT_ID, FIRST_FREE_ID], _make_matrix_result(FIRST_FREE_ID + 1))],
        FIRST_FREE_ID + 1,
    )


def write_linear_layers(directory: Path, count: int, width: int = WIDTH) -> Path:
    """Each layer has a square matrix. The weight file is not sparse, since cp skips holes."""

    def generate_ops() -> Iterator[Op]:
        flag = "0.a_bool", False
        for index, first_id in enumerate(range(FIRST_FREE_ID, FIRST_FREE_ID + 3 * count, 3)):
            operands = [first_id - 1 if index else INPUT_ID, first_id]
            yield make_parameter(f"linear_{index:06}.w_0", first_id, [width, width])
            yield make_op(
                "matmul",
                operands,
                _make_matrix_result(first_id + 1, width),
                transpose_x=flag,
                transpose_y=flag,
                **_make_scope_attribute(index),
            )
            yield make_op(
                "tanh", [first_id + 1], _make_matrix_result(first_id + 2, width), **_make_scope_attribute(index)
            )

    path = _write_program(directory, generate_ops(), FIRST_FREE_ID + 3 * count - 1, width)
    matrix = np.random.default_rng(0).random((width, width), np.float32)
    record = encode_tensor_header("float32", [width, width]) + matrix.tobytes()
    with path.with_suffix(".pdiparams").open("wb") as file:
        file.writelines(record for _ in range(count))
        file.flush()
        os.fsync(file.fileno())
    return path
