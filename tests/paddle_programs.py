"""Builds programs in Paddle's JSON format."""

from collections.abc import Sequence
from typing import Any

Op = dict[str, Any]


def make_result(value_id: int, dtype: str, dims: list[int]) -> Op:
    return {"%": value_id, "TT": {"#": "0.t_dtensor", "D": [{"#": f"0.t_{dtype}"}, dims, "NCHW", [], 0]}}


def make_parameter(name: str, value_id: int, dims: list[int]) -> Op:
    return {"#": "p", "A": [0, 1, 1, name], "O": make_result(value_id, "f32", dims), "OA": [1, 0, 1]}


def make_op(name: str, operands: list[int], output: Op, /, **attributes: tuple[str, object]) -> Op:
    encoded_attributes = [
        {"AT": {"#": type_tag, "D": value}, "N": key} for key, (type_tag, value) in attributes.items()
    ]
    return {"#": f"1.{name}", "A": encoded_attributes, "I": [{"%": value_id} for value_id in operands], "O": [output]}


def make_region(ops: Sequence[object], arguments: Sequence[Op] = ()) -> Op:
    return {"#": "region_0", "blocks": [{"#": "block_0", "args": arguments, "ops": ops}]}


def make_program(ops: Sequence[object]) -> Op:
    return {"base_code": {"magic": "pir", "trainable": True, "version": 3}, "program": {"regions": [make_region(ops)]}}
