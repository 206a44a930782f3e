"""The expressions of random programs.

In a template, {x} and {y} are values of one dtype, {m} is a mask, and {i} is an integer tensor. {a|b} is one of the
alternatives. {axis} and {positive_axis} are an axis of x, {perm} is a permutation and {pads} a padding of its axes, and
{channels} and {columns} are its dims 1 and -1. {w:2,3} is a new parameter of that shape.

The traits keep the comparison independent of rounding and of undefined results:

    exact       the result is exact if the operands are
    step        discontinuous: the operands must be exact, and so is the result
    inexact     with `step`: the result is not exact
    nan         the operands may have NaN and infinity
    nonempty    Paddle's result is undefined for an empty operand
    write       writes to x, in place
"""

FLOAT, INTEGER, NUMBER, MASK = ("float32",), ("int64", "int32"), ("float32", "int64", "int32"), ("bool",)
ANY = NUMBER + MASK

# The dtypes of x, its rank or None, the traits, and the templates.
CATALOG = [
    (NUMBER, None, "exact nan", [
        "paddle.add({x}, {y})", "paddle.subtract({x}, {y})", "paddle.multiply({x}, {y})", "-{x}", "{x}.abs()",
        "paddle.scale({x}, {2|-1|1|0}, {0|1|-3})", "paddle.where({m}, {x}, {y})",
        "paddle.add_n([{x}, -{x}.abs(), {x}])",
        "{x}.sum({axis}, keepdim={True|False})", "{x}.sum()", "{x}.cumsum({axis})",
    ]),
    (NUMBER, None, "exact", [
        "paddle.maximum({x}, {y})", "paddle.minimum({x}, {y})", "{x}.clip({-2|0}, {1|3})", "{x}.prod({axis})",
        "{x}.masked_fill({m}, {0|2})", "paddle.{tril|triu}({x}, {-1|0|1})", "paddle.kron({x}, {y})",
        "{x} * paddle.shape({y})[0].astype({x}.dtype)", "paddle.full_like({x}, {0|1|2})", "{x}.square()",
        "F.pad({x}, {pads}, value={0|1})",
    ]),
    (ANY, None, "exact nan", [
        "{x}.transpose({perm})", "{x}.unsqueeze({axis})", "{x}.squeeze({axis})", "{x}.flatten()", "{x}.flip({axis})",
        "{x}.flatten({axis})", "{x}.reshape({[-1]|[0, -1]|[-1, 2]|[0, 1, -1]|[2, -1, 1]|[0, 0, -1]})",
        "{x}.reshape(paddle.shape({y}))", "paddle.concat([{x}, {y}], {axis})", "paddle.concat([{x}, {x}], {axis})",
        "paddle.stack([{x}, {y}], {axis})", "paddle.split({x}, 2, {axis})[{0|1}]", "{x}.roll({1|-2}, {axis})",
        "paddle.slice({x}, [{axis}], [{0|1|-1|-2}], [{1|2|-1|100}])", "{x}.tile({[2]|[1, 2]|[2, 1, 1]})",
        "paddle.strided_slice({x}, [{axis}], [{0|1}], [{3|100}], [2])", "expand_as({x}, {y})", "{x}[{0|-1}]",
        "{x}[..., {0|-1}]", "paddle.assign({x})", "paddle.broadcast_tensors([{x}, {y}])[0]",
        "gather({x}, {[0]|[1, 0, 1]}, {axis})",
    ]),
    (NUMBER, None, "step", [
        "paddle.{less_than|greater_equal|equal|not_equal}({x}, {y})", "{x} > {0|1}", "{x}.sign()",
        "{x}.astype('{float32|int64|int32|bool}')", "paddle.masked_select({x}, {x} > 0)", "paddle.nonzero({x})",
        "{x}.argsort({axis}, {True|False}, True)", "paddle.shape({x})", "paddle.numel({x})",
        "paddle.{remainder|floor_divide}({x}, {y}.abs() + 1)", "{x}.repeat_interleave(2, {axis})",
        "paddle.arange(paddle.shape({x})[{axis}], dtype='{int64|float32}')",
    ]),
    (NUMBER, None, "step nonempty", [
        "paddle.index_select({x}, {i}.flatten() % paddle.shape({x})[0].astype({i}.dtype))",
        "paddle.take_along_axis({x}, {x}.argsort({axis}, stable=True), {axis})",
        "paddle.scatter({x}, paddle.to_tensor([0, 0]), paddle.stack([{y}[0], {y}[-1]]), {True|False})",
        "paddle.index_add({x}, paddle.to_tensor([0, 0]), 0, paddle.stack([{y}[0], {y}[-1]]))",
        "{x}.topk(1, {axis}, {True|False})[0]", "{x}.cummax({axis})[0]",
    ]),
    (NUMBER, None, "step nan nonempty", ["{x}.{argmax|argmin}({axis})"]),
    (NUMBER, None, "exact nan nonempty", ["{x}.{max|min}({axis}, {True|False})", "{x}.sort({axis}, {True|False})"]),
    (MASK, None, "step", [
        "paddle.logical_{and|or|xor}({x}, {y})", "paddle.logical_not({x})", "{x}.{any|all}({axis})",
        "{x}.astype('{float32|int64}')",
    ]),
    (INTEGER, None, "step", [
        "_C_ops.trunc_divide(paddle.ones([1], {x}.dtype), {x} * 2 + 1) * {y}", "F.one_hot({x} % 3, 3)",
        "F.embedding({x} % 4, {w:4,3})",
    ]),
    (FLOAT, None, "step", ["{x}.{floor|ceil|round|trunc}()", "paddle.unique({x})"]),
    (FLOAT, None, "step inexact", ["{x}.sqrt()", "{x}.log()", "divide({x}, {y})"]),
    (FLOAT, None, "exact nan", ["F.relu({x})", "{x} * {0.5|-0.25} + {0|1.5}", "{x} + {w:{columns}}"]),
    (FLOAT, None, "exact", [
        "matmul({x}, {y}, {True|False}, {True|False})", "{x} @ {w:{columns},{1|3|4}}", "F.relu6({x})",
        "F.linear({x}, {w:{columns},4}, {w:4})", "{x} * {w:{columns}}", "F.leaky_relu({x}, 0.25)",
        "paddle.einsum('...i,...i->...', {x}, {y})",
    ]),
    (FLOAT, None, "", [
        "F.{sigmoid|tanh|gelu|silu|hardswish|hardsigmoid|softplus|elu|mish}({x})", "{x}.{sin|cos|erf}()",
        "F.softmax({x}, {axis})", "{x}.mean({axis}, {True|False})", "{x} / {3|0.7}", "({x} - 2) * 0.3",
        "F.layer_norm({x}, {columns}, {w:{columns}}, {w:{columns}}, 0.5)", "{x} / ({y}.abs() + 1)",
        "{x}.norm(2, {positive_axis})",
    ]),
    (FLOAT, None, "nonempty", ["F.log_softmax({x}, {axis})", "{x}.logsumexp({axis})", "{x}.var({axis}, False)"]),
    (FLOAT, 3, "exact", [
        "F.conv1d({x}, {w:2,{channels},{1|2|3}}, {w:2}, {1|2}, {0|1})", "F.max_pool1d({x}, {2|3}, {1|2}, {0|1})",
    ]),
    (FLOAT, 4, "exact", [
        "F.conv2d({x}, {w:{2|3},{channels},{1|2|3},{1|3}}, None, {1|2}, {0|1|'SAME'})",
        "F.conv2d({x}, {w:2,{channels},3,3}, {w:2}, {1|2}, 1)",
        "F.conv2d({x}, {w:{channels},1,3,3}, padding=1, groups={channels})",
        "F.conv2d_transpose({x}, {w:{channels},2,{2|3},2}, {w:2}, {1|2})",
        "F.max_pool2d({x}, {2|3}, {1|2}, {0|1}, ceil_mode={True|False})", "{x} * {w:{channels},1,1}",
        "F.pad({x}, [{0|1}, 1, {0|2}, 0])",
    ]),
    (FLOAT, 4, "", [
        "F.avg_pool2d({x}, {2|3}, {1|2}, {0|1}, exclusive={True|False})", "F.adaptive_avg_pool2d({x}, {1|2})",
        "F.batch_norm({x}, {w:{channels}}, {w:{channels}}.abs() + 1, {w:{channels}}, {w:{channels}})",
    ]),
    (FLOAT, 4, "nonempty", [
        "F.interpolate({x}, scale_factor=2, mode='{nearest|bilinear}')", "F.pad({x}, [1, 0, 0, 1], 'replicate')",
        "F.interpolate({x}, [3, 4], mode='bilinear', align_corners={True|False})",
    ]),
    (NUMBER, None, "exact write", [
        "_C_ops.scale_({x}, {1.0|-1.0|2.0}, {0.0|1.0}, True)", "_C_ops.add_({x}, paddle.ones_like({x}))",
        "_C_ops.subtract_({x}, {y}.sum().astype({x}.dtype))", "_C_ops.clip_({x}, -1, 2)",
        "_C_ops.set_value_({x}, [{0|1}], [{1|2|100}], [{1|2}], [{positive_axis}], [], [], [1], [3.0])",
        "_C_ops.assign_out_({x}.flip({axis}), {x})",
    ]),
]  # fmt: skip
