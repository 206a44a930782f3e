"""Compares the shapes that pir-annotate infers from fixed inputs with the shapes in a run of Paddle."""

import copy
import itertools
import subprocess

from paddle_programs import make_result
from paths import BIN
from pir_verify.op_stream import parse_lines
from pir_verify.program import get_op_name, get_results, get_top_ops, read_program, replace_outputs, walk_ops
from pir_verify.reference import run_paddle_cached

# The result shapes of these ops depend on data.
DATA_DEPENDENT_OPS = {"while", "multiclass_nms3"}


def _run_filter(stream, *command):
    return subprocess.run([BIN / command[0], *command[1:]], input=stream, stdout=subprocess.PIPE, check=True).stdout


def _make_vector_result(value_id):
    return make_result(value_id, "i64", [-1])


def _make_op(name, operands, result, **attributes):
    encoded_attributes = [
        {"N": key, "AT": {"#": type_tag, "D": value}} for key, (type_tag, value) in attributes.items()
    ]
    return {"#": name, "A": encoded_attributes, "I": [{"%": operand} for operand in operands], "O": [result], "OA": []}


def _add_shape_output(program, values):
    """Returns the program with one output: the shape of each of `values` at its definition, followed by -1."""
    program = copy.deepcopy(program)
    ids = itertools.count(1 + max(result["%"] for op in walk_ops(get_top_ops(program)) for result in get_results(op)))
    separator_id, axis_id, list_id, concat_id = itertools.islice(ids, 4)
    constant = {"shape": ("1.a_intarray", [1]), "dtype": ("1.a_dtype", "int64"), "place": ("1.a_place", [1, 0, ""])}
    ops = [
        _make_op("1.full", [], _make_vector_result(n), value=("0.a_f64", value), **constant)
        for n, value in ((separator_id, -1), (axis_id, 0))
    ]
    parts = []
    for op in get_top_ops(program):
        ops.append(op)
        for value in (result["%"] for result in get_results(op) if result["%"] in values):
            parts += [next(ids), separator_id]
            ops.append(_make_op("1.shape64", [value], _make_vector_result(parts[-2])))
    list_type = {"#": "0.t_vec", "D": [_make_vector_result(0)["TT"]] * len(parts)}
    ops += [
        _make_op("0.combine", parts, {"%": list_id, "TT": list_type}),
        _make_op("1.concat", [list_id, axis_id], _make_vector_result(concat_id)),
    ]
    get_top_ops(program)[:] = ops
    return replace_outputs(program, [concat_id])


def find_shape_problem(directory, feed):
    program = read_program(directory / "inference.json")
    options = [f"--input={name}={','.join(map(str, array.shape))}" for name, array in feed.items()]
    stream = _run_filter(_run_filter(None, "pir-flatten", directory), "pir-annotate", *options)
    lines = parse_lines(stream)
    used_values = {value for line in lines for value in line.get("in", [])}
    top_level_values = {
        result["%"] for op in get_top_ops(program) if get_op_name(op) != "parameter" for result in get_results(op)
    }
    inferred = {
        result["id"]: (line["op"], result["inferred"]["shape"])
        for line in lines
        for result in line.get("out", [])
        if result["id"] in top_level_values & used_values and "shape" in (result["inferred"] or {})
    }

    [[sizes]] = run_paddle_cached(_add_shape_output(program, inferred), directory / "inference.pdiparams", [feed])
    remaining = iter(sizes.tolist())
    is_static = True
    for value, (op, shape) in inferred.items():
        actual_shape = list(iter(remaining.__next__, -1))
        is_static &= op not in DATA_DEPENDENT_OPS
        allowed = [[size] if is_static else [size, -1] for size in actual_shape]
        if len(actual_shape) != len(shape) or any(
            size not in sizes for size, sizes in zip(shape, allowed, strict=True)
        ):
            return f"value {value} of {op} is inferred as {shape}, but has the shape {actual_shape}"
    if is_static and b" Shape(" in _run_filter(_run_filter(stream, "pir2onnx-nodes"), "onnx-dump"):
        return "every shape is static, but a Shape node is left"
    return None
