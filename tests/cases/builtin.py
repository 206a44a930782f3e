"""Structural ops. Some occur only in older or translated exports."""

import paddle

from harness import N, case, f32
from harness.edits import find_top_op
from pir_verify.program import get_top_ops


def make_attribute(name, kind, value):
    return {"N": name, "AT": {"#": f"0.a_{kind}", "D": value}}


def replace_split_with_slices(program):
    ops, split = get_top_ops(program), find_top_op(program, "builtin.split")
    split_index = ops.index(split)
    ops[split_index : split_index + 1] = [
        {"#": "0.slice", "A": [make_attribute("index", "i32", index)], "I": split["I"], "O": [result], "OA": []}
        for index, result in enumerate(split["O"])
    ]


def insert_shadow_output(program):
    ops, fetch = get_top_ops(program), find_top_op(program, "fetch")
    shadow = {
        "#": "0.shadow_output",
        "A": [make_attribute("output_name", "str", "named")],
        "I": fetch["I"],
        "O": [],
        "OA": [],
    }
    ops.insert(ops.index(fetch), shadow)


def replace_data_with_feed(program):
    data = find_top_op(program, "data")
    data |= {"#": "1.feed", "A": [*(a for a in data["A"] if a["N"] == "name"), make_attribute("col", "i32", 0)]}


def difference_of_halves(x):
    left, right = paddle.split(x, 2, 1)
    return left - right


def double_if_positive(x):
    return x * 2 if x.sum() > 0 else x - 1


case("builtin.split", difference_of_halves, f32(N, 4))
case("builtin.slice", difference_of_halves, f32(N, 4), edit=replace_split_with_slices)
case("builtin.shadow_output", lambda x: x.tanh(), f32(N, 4), edit=insert_shadow_output)
case("feed", lambda x: x.tanh(), f32(N, 4), edit=replace_data_with_feed)
case("cf.yield", double_if_positive, f32.of([1, 2], [-3]))
