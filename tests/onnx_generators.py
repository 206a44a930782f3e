"""Generates random ONNX nodes and short graphs for test_inference.py, which skips those that ONNX Runtime rejects."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

INT64_MIN, INT64_MAX, INT32_MAX = -(2**63), 2**63 - 1, 2**31 - 1
NUMERIC_DTYPES = ["float32", "float64", "int32", "int64"]
ARITHMETIC_OPS = "Add Sub Mul Div Mod Add Sub Div Min Max Neg Abs Where Cast ReduceProd ReduceSum"
GENERATORS = {}


def get_onnx_dtype(name):
    return helper.np_dtype_to_tensor_dtype(np.dtype(name))


class GraphBuilder:
    """Builds a graph. The arrays in `data` can be graph inputs, and those in `constants` are always initializers."""

    def __init__(self, rng, opset):
        self.rng, self.opset = rng, opset
        self.nodes, self.data, self.constants = [], {}, {}
        self.depends_on_data = False

    def choose_item(self, *choices):
        return self.rng.choice(choices)

    def choose_int(self, low, high):
        return self.rng.randint(low, high)

    def choose_ints(self, count, low, high):
        return [self.choose_int(low, high) for _ in range(count)]

    def choose_flag(self):
        return self.choose_int(0, 1)

    def choose_shape(self, min_rank=0, max_rank=4):
        return [self.choose_item(0, *[1, 2, 3, 4, 6] * 5) for _ in range(self.choose_int(min_rank, max_rank))]

    def choose_broadcast_shape(self, shape):
        return [
            self.choose_item(size, size, 1) for size in shape[self.choose_item(0, self.choose_int(0, len(shape))) :]
        ]

    def choose_axis(self, rank):
        return self.choose_int(-rank if self.opset > 10 else 0, rank - 1)

    def choose_axes(self, rank, min_count=1):
        chosen = self.rng.sample(range(rank), self.choose_int(min_count, rank))
        return [axis - rank * self.choose_flag() * (self.opset > 10) for axis in chosen]

    def add_data(self, value, dtype="int64"):
        name = f"x{len(self.data)}"
        self.data[name] = np.asarray(value, dtype)
        return name

    def generate_values(self, shape, dtype, low=-4, high=4):
        rng = np.random.default_rng(self.rng.getrandbits(32))
        if dtype.startswith("float"):
            return rng.integers(low * 6, high * 6 + 1, shape) / 6
        return rng.integers(0, 2, shape) if dtype == "bool" else rng.integers(low, high + 1, shape)

    def add_tensor(self, shape, dtype="float32", low=-4, high=4):
        return self.add_data(self.generate_values(shape, dtype, low, high), dtype)

    def add_constant(self, value, dtype="int64"):
        name = f"c{len(self.constants)}"
        self.constants[name] = np.asarray(value, dtype)
        return name

    def add_shape_operand(self, value, dtype="int64"):
        """Adds an operand that determines a shape: usually a constant, and sometimes data."""
        if self.choose_int(0, 4):
            return self.add_constant(value, dtype)
        self.depends_on_data = True
        return self.add_data(value, dtype)

    def add_node(self, op, *inputs, outputs=1, **attributes):
        names = [f"v{len(self.nodes)}_{i}" for i in range(outputs)]
        self.nodes.append(helper.make_node(op, inputs, names, **attributes))
        return names[0] if outputs == 1 else names

    def add_node_with_list(self, op, x, name, numbers, since, **attributes):
        """Adds a node with a list that is an attribute before opset `since`, and an input from that opset on."""
        if not numbers:
            return self.add_node(op, x, **attributes)
        if self.opset < since:
            return self.add_node(op, x, **{name: numbers}, **attributes)
        return self.add_node(op, x, self.add_shape_operand(numbers), **attributes)

    def filter_attributes(self, opset, **attributes):
        return attributes if self.opset >= opset else {}


def register_ops(ops, since=10, folds=True):
    """Registers a generator for `ops`. With `folds`, constant inputs must give constant outputs."""

    def register(generate):
        GENERATORS.update(dict.fromkeys(ops.split(), (generate, since, folds)))
        return generate

    return register


@register_ops(
    "Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Erf Exp Floor IsNaN Log Reciprocal Sigmoid Sin Sinh Sqrt Tan"
)
@register_ops("Round Tanh", since=11)
@register_ops("Elu HardSigmoid IsInf LeakyRelu Selu Shrink Softplus Softsign ThresholdedRelu", folds=False)
@register_ops("Celu Gelu HardSwish Mish Swish", since=24, folds=False)
def generate_float_function(graph, op):
    graph.add_node(op, graph.add_tensor(graph.choose_shape()))


@register_ops("Abs Identity Neg Relu Sign Size NonZero", since=14)
@register_ops("Not BitwiseNot", since=18)
def generate_unary(graph, op):
    dtype = {"Not": "bool", "BitwiseNot": "int32"}.get(op, graph.choose_item(*NUMERIC_DTYPES))
    graph.depends_on_data = op == "NonZero"
    graph.add_node(op, graph.add_tensor(graph.choose_shape(op == "NonZero"), dtype))


@register_ops("Add Sub Mul Div Mod Pow Equal Less Greater And Or Xor", since=11)
@register_ops("LessOrEqual GreaterOrEqual Min Max Sum Mean BitwiseAnd BitwiseOr BitwiseXor", since=18)
def generate_binary(graph, op):
    shape, dtype = graph.choose_shape(), graph.choose_item(*NUMERIC_DTYPES, "int8")
    dtype = "bool" if op in ("And", "Or", "Xor") else "int64" if op.startswith("Bitwise") else dtype
    dtype = "float32" if op in ("Sum", "Mean") else dtype
    high = 2**30 if op in ("Add", "Sub", "Mul") and dtype == "int32" else 4
    count = graph.choose_int(1, 3) if op in ("Min", "Max", "Sum", "Mean") else 2
    arrays = [graph.generate_values(graph.choose_broadcast_shape(shape), dtype, -high, high) for _ in range(count)]
    if op in ("Div", "Mod", "Pow"):
        arrays = [np.where(array == 0, 3, array) for array in arrays]
    modulo = {"fmod": int(graph.choose_flag() or "float" in dtype)} if op == "Mod" else {}
    graph.add_node(op, *[graph.add_data(array, dtype) for array in arrays], **modulo)


@register_ops("Cast")
@register_ops("CastLike", since=15)
def generate_cast(graph, op):
    source, target = (graph.choose_item(*NUMERIC_DTYPES, "float16", "bool", "int8", "uint8") for _ in range(2))
    x = graph.add_tensor(graph.choose_shape(), source, 0 if "uint8" in (source, target) else -100, 100)
    graph.add_node(op, x, to=get_onnx_dtype(target)) if op == "Cast" else graph.add_node(
        op, x, graph.add_tensor([2], target)
    )


@register_ops("Where")
def generate_where(graph, op):
    shape, dtype = graph.choose_shape(), graph.choose_item(*NUMERIC_DTYPES)
    graph.add_node(
        op, *[graph.add_tensor(graph.choose_broadcast_shape(shape), item) for item in ("bool", dtype, dtype)]
    )


@register_ops("Clip")
def generate_clip(graph, op):
    x = graph.add_tensor(graph.choose_shape())
    if graph.opset < 11:
        graph.add_node(op, x, min=-1.5, **graph.choose_item({}, {"max": 2.0}))
    else:
        graph.add_node(op, x, graph.choose_item("", graph.add_tensor([])), graph.add_tensor([]))


@register_ops("ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum")
@register_ops("ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceSumSquare", folds=False)
def generate_reduction(graph, op):
    shape, since = [size or int(op != "ReduceSum") for size in graph.choose_shape()], 13 if op == "ReduceSum" else 18
    x = graph.add_tensor(shape, "float32" if op == "ReduceProd" or "Log" in op else graph.choose_item(*NUMERIC_DTYPES))
    noop_attribute = graph.filter_attributes(since, noop_with_empty_axes=graph.choose_flag())
    graph.add_node_with_list(
        op, x, "axes", graph.choose_axes(len(shape), 0), since, keepdims=graph.choose_flag(), **noop_attribute
    )


@register_ops("ArgMax ArgMin TopK")
@register_ops("CumSum", since=11)
@register_ops("CumProd", since=26)
@register_ops("Softmax LogSoftmax Hardmax LpNormalization", folds=False)
def generate_axis_op(graph, op):
    shape = [size or 5 for size in graph.choose_shape(1)]
    x, axis = graph.add_tensor(shape, low=-1, high=1), graph.choose_axis(len(shape))
    if op.startswith("Arg"):
        graph.add_node(
            op,
            x,
            axis=axis,
            keepdims=graph.choose_flag(),
            **graph.filter_attributes(12, select_last_index=graph.choose_flag()),
        )
    elif op.startswith("Cum"):
        graph.add_node(op, x, graph.add_data(axis), exclusive=graph.choose_flag(), reverse=graph.choose_flag())
    elif op == "TopK":
        graph.add_node(
            op,
            x,
            graph.add_shape_operand([graph.choose_int(1, shape[axis])]),
            axis=axis,
            outputs=2,
            **graph.filter_attributes(11, largest=graph.choose_flag()),
        )
    else:
        graph.add_node(op, x, axis=axis)


@register_ops("MatMul")
def generate_matmul(graph, op):
    batch_dims, (rows, depth, columns), dtype = (
        graph.choose_shape(0, 2),
        graph.choose_ints(3, 1, 6),
        graph.choose_item(*NUMERIC_DTYPES),
    )
    a = graph.choose_item([depth], *[graph.choose_broadcast_shape(batch_dims) + [rows, depth]] * 3)
    b = graph.choose_item([depth], *[graph.choose_broadcast_shape(batch_dims) + [depth, columns]] * 3)
    graph.add_node(op, graph.add_tensor(a, dtype), graph.add_tensor(b, dtype))


@register_ops("Gemm", folds=False)
def generate_gemm(graph, op):
    (rows, depth, columns), transposes_a, transposes_b = (
        graph.choose_ints(3, 1, 6),
        graph.choose_flag(),
        graph.choose_flag(),
    )
    a, b = (
        graph.add_tensor([rows, depth][:: 1 - 2 * transposes_a]),
        graph.add_tensor([depth, columns][:: 1 - 2 * transposes_b]),
    )
    graph.add_node(op, a, b, graph.add_tensor([columns]), transA=transposes_a, transB=transposes_b)


@register_ops("Einsum", since=12, folds=False)
def generate_einsum(graph, op):
    equation = graph.choose_item(
        "ij,jk->ik", "ji,jk", "...ij, ...jk -> ...ik", "i...j->j...", "ii->i", "i,j->ij", "k...,k..."
    )
    sizes, batch_dims = (
        dict(zip("ijk", graph.choose_ints(3, 1, 5), strict=True)),
        [size or 2 for size in graph.choose_shape(1, 2)],
    )
    terms = equation.replace(" ", "").replace("...", ".").split("->")[0].split(",")
    shapes = [[size for label in term for size in (batch_dims if label == "." else [sizes[label]])] for term in terms]
    graph.add_node(op, *map(graph.add_tensor, shapes), equation=equation)


@register_ops("Shape", since=15)
def generate_shape(graph, op):
    graph.add_node(
        op,
        graph.add_tensor(graph.choose_shape()),
        start=graph.choose_int(-5, 5),
        **graph.choose_item({}, {"end": graph.choose_int(-5, 5)}),
    )


@register_ops("Reshape")
def generate_reshape(graph, op):
    shape = graph.choose_shape(1)
    target = graph.rng.sample(shape, len(shape)) + [1] * graph.choose_flag()
    if len(target) > 1 and graph.choose_flag():
        target[:2] = [target[0] * target[1]]
    target = [0 if shape[i : i + 1] == [size] and graph.choose_flag() else size for i, size in enumerate(target)]
    if graph.choose_flag() and 0 not in shape:
        target[graph.choose_axis(len(target))] = -1
    graph.add_node(
        op,
        graph.add_tensor(shape),
        graph.add_shape_operand(target),
        **graph.filter_attributes(14, allowzero=int(0 in shape)),
    )


@register_ops("Flatten Transpose Expand Tile Unsqueeze Squeeze Concat")
def generate_data_movement(graph, op):
    shape, dtype = graph.choose_shape(1), graph.choose_item(*NUMERIC_DTYPES, "bool")
    rank, x = len(shape), graph.add_tensor(shape, dtype)
    axis = graph.choose_axis(rank)
    if op == "Flatten":
        graph.add_node(op, x, axis=graph.choose_item(axis, rank))
    elif op == "Transpose":
        graph.add_node(op, x, **graph.choose_item({}, {"perm": graph.rng.sample(range(rank), rank)}))
    elif op == "Expand":
        graph.add_node(
            op,
            graph.add_tensor(graph.choose_broadcast_shape(shape), dtype),
            graph.add_shape_operand(graph.choose_broadcast_shape(shape)),
        )
    elif op == "Tile":
        graph.add_node(op, x, graph.add_shape_operand([graph.choose_item(0, 1, 1, 2, 2, 3) for _ in shape]))
    elif op == "Unsqueeze":
        graph.add_node_with_list(op, x, "axes", [axis, rank + 1][: graph.choose_int(1, 2)], 13)
    elif op == "Squeeze":
        graph.add_node_with_list(op, x, "axes", [i for i in graph.choose_axes(rank) if shape[i] == 1], 13)
    else:
        others = [
            [graph.choose_int(0, 3) if i == axis % rank else size for i, size in enumerate(shape)] for _ in range(2)
        ]
        graph.add_node(op, x, *[graph.add_tensor(other, dtype) for other in others[graph.choose_flag() :]], axis=axis)


@register_ops("Split")
def generate_split(graph, op):
    shape, sizes = graph.choose_shape(1), graph.choose_ints(graph.choose_int(2, 3), 0, 4)
    axis, is_even = graph.choose_axis(len(shape)), graph.choose_flag()
    shape[axis] = (
        graph.choose_int(1, 3) * len(sizes) - graph.choose_flag() * (graph.opset >= 18) if is_even else sum(sizes)
    )
    count = graph.filter_attributes(18, num_outputs=len(sizes)) if is_even else {}
    x = graph.add_tensor(shape, graph.choose_item(*NUMERIC_DTYPES))
    graph.add_node_with_list(op, x, "split", [] if is_even else sizes, 13, axis=axis, outputs=len(sizes), **count)


@register_ops("Slice")
def generate_slice(graph, op):
    shape = graph.choose_shape(1, 3)
    axes = graph.choose_axes(len(shape))
    extreme_bounds = [INT64_MIN, -INT64_MAX, -INT32_MAX, INT32_MAX, INT64_MAX]
    starts, ends = ([graph.choose_item(*extreme_bounds, *range(-7, 8)) for _ in axes] for _ in range(2))
    steps = [graph.choose_item(1, 1, 2, 3, -1, -1, -2, 100) for _ in axes]
    graph.add_node(
        op,
        graph.add_tensor(shape, graph.choose_item(*NUMERIC_DTYPES)),
        *map(graph.add_shape_operand, [starts, ends, axes, steps][: graph.choose_item(2, 3, 4, 4, 4)]),
    )


@register_ops("Pad")
def generate_pad(graph, op):
    mode = graph.choose_item("constant", "edge", "reflect", "wrap" if graph.opset >= 19 else "constant")
    shape = graph.choose_ints(graph.choose_int(1, 3), 3, 5)
    axes = graph.choose_axes(len(shape)) if graph.opset >= 18 and graph.choose_flag() else None
    pads = graph.choose_ints(2 * len(axes or shape), -1 if mode == "constant" else 0, 2)
    if graph.opset < 11:
        graph.add_node(op, graph.add_tensor(shape), pads=pads, mode=mode, value=1.5)
    else:
        extra_inputs = (
            [graph.choose_item("", graph.add_tensor([])), graph.add_shape_operand(axes)]
            if axes
            else [graph.add_tensor([])]
        )
        graph.add_node(op, graph.add_tensor(shape), graph.add_shape_operand(pads), *extra_inputs, mode=mode)


@register_ops("Trilu EyeLike", since=14)
def generate_diagonal(graph, op):
    if op == "Trilu":
        graph.add_node(
            op,
            graph.add_tensor(graph.choose_shape(2)),
            graph.add_data(graph.choose_int(-7, 7)),
            upper=graph.choose_flag(),
        )
    else:
        graph.add_node(
            op,
            graph.add_tensor(graph.choose_ints(2, 1, 5)),
            k=graph.choose_int(-3, 3),
            dtype=get_onnx_dtype(graph.choose_item(*NUMERIC_DTYPES)),
        )


@register_ops("Gather Compress OneHot")
@register_ops("GatherElements ScatterElements GatherND ScatterND", since=12)
@register_ops("Unique", since=11, folds=False)
def generate_indexing(graph, op):
    shape, dtype = [size or 2 for size in graph.choose_shape(1)], graph.choose_item("float32", "int64")
    x, axis = graph.add_tensor(shape, dtype), graph.choose_axis(len(shape))
    low, high = -shape[axis] * (graph.opset > 10), shape[axis] - 1
    reduction = graph.filter_attributes(18, reduction=graph.choose_item("none", "add", "mul", "min", "max"))
    if op == "Gather":
        graph.add_node(
            op, x, graph.add_tensor(graph.choose_shape(0, 2), graph.choose_item("int32", "int64"), low, high), axis=axis
        )
    elif op in ("Compress", "Unique"):
        graph.depends_on_data = True
        inputs = [x, graph.add_tensor([shape[axis]], "bool")] if op == "Compress" else [x]
        graph.add_node(op, *inputs, outputs=1 if op == "Compress" else 4, **graph.choose_item({}, {"axis": axis}))
    elif op == "OneHot":
        graph.add_node(
            op,
            graph.add_tensor(shape, "int64", low, 5),
            graph.add_shape_operand(graph.choose_int(1, 5)),
            graph.add_tensor([2], dtype),
            axis=axis,
        )
    elif op.endswith("Elements"):
        index_shape = [graph.choose_int(1, size) for size in shape]
        updates = [graph.add_tensor(index_shape, dtype)] * op.startswith("Scatter")
        graph.add_node(
            op,
            x,
            graph.add_tensor(index_shape, "int64", low, high),
            *updates,
            axis=axis,
            **(reduction if updates else {}),
        )
    else:
        batch = graph.choose_int(0, len(shape) - 1) if op == "GatherND" else 0
        depth, outer = (
            graph.choose_int(1, len(shape) - batch),
            shape[:batch] + graph.choose_ints(graph.choose_flag(), 1, 3),
        )
        indices = np.stack(
            [graph.generate_values(outer, "int64", -size, size - 1) for size in shape[batch : batch + depth]], -1
        )
        if op == "GatherND":
            graph.add_node(op, x, graph.add_data(indices), batch_dims=batch)
        else:
            graph.add_node(op, x, graph.add_data(indices), graph.add_tensor(outer + shape[depth:], dtype), **reduction)


@register_ops("Range", since=11)
def generate_range(graph, op):
    dtype = graph.choose_item(*NUMERIC_DTYPES)
    unit = 0.1 if "float" in dtype else 1
    numbers = [graph.choose_int(-9, 9), graph.choose_int(-9, 30), graph.choose_item(1, 1, 2, 3, -1, -2)]
    graph.add_node(op, *[graph.add_shape_operand(number * unit, dtype) for number in numbers])


@register_ops("Constant ConstantOfShape", since=12)
def generate_constant(graph, op):
    one = numpy_helper.from_array(np.array([3], graph.choose_item(*NUMERIC_DTYPES)))
    if op == "Constant":
        graph.add_node(
            op, **graph.choose_item({"value": one}, {"value_int": 3}, {"value_ints": [1, 2]}, {"value_floats": [0.1]})
        )
    else:
        graph.add_node(op, graph.add_shape_operand(graph.choose_shape()), **graph.choose_item({}, {"value": one}))


def choose_window_attributes(graph, kernel, dilates=True):
    padding = graph.choose_item("VALID", "SAME_UPPER", "SAME_LOWER", None, None, None, None)
    attributes = {"kernel_shape": kernel, "strides": graph.choose_ints(len(kernel), 1, 3)}
    if dilates and padding in ("VALID", None):
        attributes["dilations"] = graph.choose_ints(len(kernel), 1, 2)
    return attributes | (
        {"auto_pad": padding} if padding else {"pads": [graph.choose_int(0, k - 1) for k in kernel * 2]}
    )


@register_ops("Conv ConvTranspose", folds=False)
def generate_convolution(graph, op):
    kernel, group = graph.choose_ints(graph.choose_int(1, 2), 1, 3), graph.choose_int(1, 2)
    x, attributes = (
        graph.add_tensor([2, 2 * group, *graph.choose_ints(len(kernel), 2, 9)]),
        choose_window_attributes(graph, kernel),
    )
    if op == "ConvTranspose":
        attributes["output_padding"] = [graph.choose_int(0, stride - 1) for stride in attributes["strides"]]
    graph.add_node(op, x, graph.add_tensor([2 * group, 2, *kernel]), group=group, **attributes)


@register_ops("MaxPool AveragePool LpPool", folds=False)
def generate_pool(graph, op):
    kernel, since = (
        graph.choose_ints(graph.choose_int(1, 2), 1, 4),
        {"MaxPool": 10, "AveragePool": 19, "LpPool": 18}[op],
    )
    attributes = choose_window_attributes(graph, kernel, graph.opset >= since) | graph.filter_attributes(
        18 if op == "LpPool" else 10, ceil_mode=graph.choose_flag()
    )
    x = graph.add_tensor([2, 3, *graph.choose_ints(len(kernel), 1, 9)])
    graph.add_node(op, x, outputs=graph.choose_int(1, 2) if op == "MaxPool" else 1, **attributes)


@register_ops("Resize", folds=False)
def generate_resize(graph, op):
    x, axes = (
        graph.add_tensor([2, 3, *graph.choose_ints(2, 1, 30)]),
        graph.choose_item({}, graph.filter_attributes(18, axes=[-1, 2])),
    )
    leading_count, empty = (0 if axes else 2), graph.add_constant([], "float32")
    if graph.opset < 11 or graph.choose_flag():
        scales = [1] * leading_count + [
            graph.choose_item(0.25, 0.5, 0.7, 1, 1.1, 31 / 16, 2, 3, 10 / 3) for _ in range(2)
        ]
        graph.add_node(op, x, *[empty] * (graph.opset > 10), graph.add_shape_operand(scales, "float32"), **axes)
    else:
        # With a policy, ONNX Runtime ignores a negative axis.
        axes = axes and {"axes": [3, 2]}
        policy = {"keep_aspect_ratio_policy": graph.choose_item("stretch", "not_larger", "not_smaller")} if axes else {}
        graph.add_node(
            op,
            x,
            empty,
            empty,
            graph.add_shape_operand([2, 3][:leading_count] + graph.choose_ints(2, 1, 20)),
            **axes,
            **policy,
        )


@register_ops("LSTM GRU RNN", folds=False)
def generate_rnn(graph, op):
    (steps, batch, width, hidden), direction_count = graph.choose_ints(4, 1, 5), graph.choose_int(1, 2)
    rows = hidden * {"LSTM": 4, "GRU": 3, "RNN": 1}[op]
    inputs = map(
        graph.add_tensor, [[steps, batch, width], [direction_count, rows, width], [direction_count, rows, hidden]]
    )
    direction = "forward" if direction_count == 1 else "bidirectional"
    graph.add_node(op, *inputs, outputs=2 + (op == "LSTM"), hidden_size=hidden, direction=direction)


@register_ops("DFT", since=17, folds=False)
def generate_dft(graph, op):
    inverse, one_sided, axis = graph.choose_flag(), graph.choose_flag(), graph.choose_item(1, 2, -2)
    x = graph.add_tensor([2, *graph.choose_ints(2, 2, 8), 2 if inverse else 1 if one_sided else graph.choose_int(1, 2)])
    length = graph.choose_item("", graph.add_shape_operand(graph.choose_int(2, 9)))
    if graph.opset < 20:
        graph.add_node(op, x, length, axis=axis, inverse=inverse, onesided=one_sided)
    else:
        graph.add_node(op, x, length, graph.add_shape_operand(axis), inverse=inverse, onesided=one_sided)


@register_ops("Attention", since=23, folds=False)
def generate_attention(graph, op):
    (batch, length, keys, size, value_size, past), is_flat = graph.choose_ints(6, 1, 5), graph.choose_flag()
    shapes = [[batch, 4, length, size], [batch, 2, keys, size], [batch, 2, keys, value_size]]
    shapes = [[b, n, heads * width] if is_flat else [b, heads, n, width] for b, heads, n, width in shapes]
    cache = [graph.add_tensor([batch, 2, past, width]) for width in (size, value_size)]
    graph.add_node(
        op,
        *map(graph.add_tensor, shapes),
        "",
        *cache,
        outputs=4,
        **{"q_num_heads": 4, "kv_num_heads": 2} if is_flat else {},
    )


def register_image_ops(ops, since, add_nodes):
    """`make` takes the builder, the op, an image and its dims."""

    def generate(graph, op):
        sizes = [
            graph.choose_int(1, 3),
            4 * graph.choose_int(1, 2),
            2 * graph.choose_int(1, 4),
            2 * graph.choose_int(1, 4),
        ]
        add_nodes(graph, op, graph.add_tensor(sizes), *sizes)

    register_ops(ops, since, folds=False)(generate)


register_image_ops(
    "GlobalAveragePool GlobalMaxPool GlobalLpPool RandomUniformLike RandomNormalLike MeanVarianceNormalization",
    10,
    lambda graph, op, x, *_: graph.add_node(op, x),
)
register_image_ops("DepthToSpace SpaceToDepth", 10, lambda graph, op, x, *_: graph.add_node(op, x, blocksize=2))
register_image_ops("Dropout", 12, lambda graph, op, x, *_: graph.add_node(op, x, outputs=2))
register_image_ops("DynamicQuantizeLinear", 11, lambda graph, op, x, *_: graph.add_node(op, x, outputs=3))
register_image_ops(
    "QuantizeLinear",
    10,
    lambda graph, op, x, *_: graph.add_node(
        "DequantizeLinear",
        graph.add_node(
            op, x, graph.add_constant(0.5, "float32"), *[graph.add_constant(0, "int8")] * graph.choose_flag()
        ),
        graph.add_constant(2, "float32"),
    ),
)
register_image_ops("PRelu", 10, lambda graph, op, x, n, c, h, w: graph.add_node(op, x, graph.add_tensor([c, 1, 1])))
register_image_ops(
    "BatchNormalization",
    10,
    lambda graph, op, x, n, c, h, w: graph.add_node(op, x, *[graph.add_tensor([c], low=1)] * 4),
)
register_image_ops(
    "InstanceNormalization", 10, lambda graph, op, x, n, c, h, w: graph.add_node(op, x, *[graph.add_tensor([c])] * 2)
)
register_image_ops(
    "GroupNormalization",
    21,
    lambda graph, op, x, n, c, h, w: graph.add_node(op, x, *[graph.add_tensor([c])] * 2, num_groups=2),
)
register_image_ops(
    "LayerNormalization",
    17,
    lambda graph, op, x, n, c, h, w: graph.add_node(op, x, graph.add_tensor([h, w]), axis=-2, outputs=3),
)
register_image_ops(
    "RMSNormalization", 23, lambda graph, op, x, n, c, h, w: graph.add_node(op, x, graph.add_tensor([w]))
)
register_image_ops(
    "Det",
    11,
    lambda graph, op, x, n, c, h, w: graph.add_node(op, graph.add_tensor([n, c, w, w][graph.choose_int(0, 2) :])),
)
register_image_ops(
    "Multinomial", 10, lambda graph, op, x, n, c, h, w: graph.add_node(op, graph.add_tensor([n, c]), sample_size=h)
)
register_image_ops("RandomNormal RandomUniform", 10, lambda graph, op, x, *sizes: graph.add_node(op, shape=sizes))
register_image_ops(
    "ReverseSequence", 10, lambda graph, op, x, n, c, h, w: graph.add_node(op, x, graph.add_tensor([c], "int64", 1, n))
)
register_image_ops(
    "GridSample", 16, lambda graph, op, x, n, c, h, w: graph.add_node(op, x, graph.add_tensor([n, 3, 5, 2]))
)
register_image_ops(
    "AffineGrid",
    20,
    lambda graph, op, x, n, c, h, w: graph.add_node(op, graph.add_tensor([n, 2, 3]), graph.add_node("Shape", x)),
)
register_image_ops(
    "RoiAlign",
    10,
    lambda graph, op, x, n, c, h, w: graph.add_node(
        op, x, graph.add_tensor([5, 4], low=0), graph.add_tensor([5], "int64", 0, n - 1), output_height=3
    ),
)
register_image_ops(
    "Col2Im",
    18,
    lambda graph, op, x, n, c, h, w: graph.add_node(
        op, graph.add_tensor([n, c * 2, h * (w - 1)]), graph.add_shape_operand([h, w]), graph.add_shape_operand([1, 2])
    ),
)
register_image_ops(
    "DeformConv",
    19,
    lambda graph, op, x, n, c, h, w: graph.add_node(
        op, x, graph.add_tensor([3, c, 2, 2]), graph.add_tensor([n, 8, h - 1, w - 1])
    ),
)
register_image_ops(
    "MaxUnpool",
    10,
    lambda graph, op, x, *sizes: graph.add_node(
        op, x, graph.add_tensor(sizes, "int64", 0, 3), kernel_shape=[2, 3], strides=[2, 2]
    ),
)


@register_ops("NonMaxSuppression", since=11, folds=False)
def generate_nms(graph, op):
    graph.depends_on_data = True
    graph.add_node(op, graph.add_tensor([1, 5, 4]), graph.add_tensor([1, 2, 5]), graph.add_constant([3]))


@register_ops("SequenceAt ConcatFromSequence SequenceLength", since=11, folds=False)
def generate_sequence_op(graph, op):
    graph.depends_on_data = True
    width, is_stacked = graph.choose_int(1, 4), graph.choose_flag()
    items = [graph.add_tensor([2 if is_stacked else graph.choose_int(1, 3), width]) for _ in range(3)]
    start = graph.choose_int(0, 2)
    if start == 0:
        sequence = graph.add_node("SequenceInsert", graph.add_node("SequenceEmpty"), items[0])
    elif start == 1:
        sequence = graph.add_node("SequenceConstruct", *items[:2])
    else:
        sequence = graph.add_node(
            "SplitToSequence", graph.add_tensor([4 if is_stacked else 5, width]), graph.add_constant(2)
        )
    sequence = graph.add_node("SequenceInsert", sequence, items[2])
    if op == "SequenceAt":
        for index in (0, -1):
            graph.add_node(op, sequence, graph.add_constant(index))
    else:
        graph.add_node(op, sequence, **{"axis": 0, "new_axis": is_stacked} if op == "ConcatFromSequence" else {})


def make_body(name, nodes, inputs, outputs):
    return helper.make_graph(
        nodes, name, *[[helper.make_tensor_value_info(*item) for item in side] for side in (inputs, outputs)]
    )


@register_ops("If Loop", since=13, folds=False)
def generate_control_flow(graph, op):
    """The Loop's carried value grows by a row in each iteration, and its scan output keeps its shape."""
    graph.depends_on_data = True
    width, float_type, bool_type = graph.choose_int(1, 4), TensorProto.FLOAT, TensorProto.BOOL
    x, y = graph.add_tensor([graph.choose_int(1, 3), width]), graph.add_tensor([1, width])
    if op == "If":
        then_branch = make_body("then", [helper.make_node("Neg", [x], ["a"])], [], [("a", float_type, None)])
        else_branch = make_body(
            "else", [helper.make_node("Abs", [graph.choose_item(x, y)], ["b"])], [], [("b", float_type, None)]
        )
        graph.add_node(op, graph.add_tensor([], "bool"), then_branch=then_branch, else_branch=else_branch)
        return
    nodes = [
        helper.make_node("Identity", ["condition"], ["next_condition"]),
        helper.make_node("Concat", ["rows", y], ["next_rows"], axis=0),
        helper.make_node("Neg", [x], ["item"]),
    ]
    inputs = [
        ("iteration", TensorProto.INT64, []),
        ("condition", bool_type, []),
        ("rows", float_type, ["row_count", width]),
    ]
    outputs = [("next_condition", bool_type, []), ("next_rows", float_type, None), ("item", float_type, None)]
    graph.add_node(
        op,
        graph.add_data(graph.choose_int(1, 3)),
        graph.add_constant(True, "bool"),
        x,
        body=make_body("iteration", nodes, inputs, outputs),
        outputs=2,
    )


def add_random_arithmetic(graph, numbers):
    a, b = graph.choose_item(*numbers), graph.choose_item(*numbers, *numbers[-2:])
    number = graph.add_constant([graph.choose_item(1, 2, 2, 3, 4, 7, -1, -2, 0)])
    divisor = graph.choose_item(
        graph.add_constant([graph.choose_item(2, 2, 3, 4, 7, -2)]), graph.add_node("Max", b, graph.add_constant([1]))
    )
    op = graph.choose_item(*ARITHMETIC_OPS.split())
    if op in ("Div", "Mod"):
        return graph.add_node(op, a, divisor, **{"fmod": graph.choose_flag()} if op == "Mod" else {})
    if op in ("Neg", "Abs"):
        return graph.add_node(op, a)
    if op == "Where":
        comparison = graph.choose_item("Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual")
        return graph.add_node(op, graph.add_node(comparison, a, graph.choose_item(b, number)), a, b)
    if op == "Cast":
        return graph.add_node(op, graph.add_node(op, a, to=TensorProto.INT32), to=TensorProto.INT64)
    if op.startswith("Reduce"):
        return graph.add_node(op, graph.add_node("Concat", a, b, axis=0))
    return graph.add_node(op, *graph.rng.sample([a, graph.choose_item(b, number)], 2))


def add_random_length(graph, x, numbers):
    """Computes a vector from `x` and `numbers`, and returns its length."""
    a, b, zero = graph.choose_item(*numbers), graph.choose_item(*numbers), graph.add_constant([0])
    kind = graph.choose_item("Slice", "Slice", "Range", "Expand", "Reshape", "Pool", "Pad")
    if kind == "Slice":
        ends = [
            graph.choose_item(item, item, graph.add_constant([graph.choose_item(0, 1, -1, -2, INT64_MAX, INT64_MIN)]))
            for item in (a, b)
        ]
        y = graph.add_node(kind, x, *ends, zero, graph.add_constant([graph.choose_item(1, 1, 2, -1, -3)]))
    elif kind == "Range":
        y = graph.add_node(
            kind,
            graph.add_node("Squeeze", a),
            graph.add_node("Squeeze", b),
            graph.add_constant(graph.choose_item(1, 2, -1)),
        )
    elif kind == "Expand":
        y = graph.add_node(kind, graph.add_node("Slice", x, zero, graph.add_constant([1])), graph.add_node("Abs", a))
    elif kind == "Reshape":
        a, b = graph.add_node("Abs", a), graph.add_node("Abs", b)
        cube = graph.add_node(
            "ConstantOfShape", graph.add_node("Concat", graph.add_node("Mul", a, b), graph.add_constant([2]), axis=0)
        )
        y = graph.add_node(
            kind, cube, graph.add_node("Concat", a, b, graph.add_constant([graph.choose_item(2, -1)]), axis=0)
        )
    elif kind == "Pad":
        y = graph.add_node(kind, x, graph.add_node("Concat", graph.add_node("Abs", a), zero, axis=0))
    else:
        y = graph.add_node("Unsqueeze", x, graph.add_constant([0, 1]))
        for _ in range(2):
            y = graph.add_node(
                "MaxPool", y, ceil_mode=graph.choose_flag(), **choose_window_attributes(graph, [graph.choose_int(1, 3)])
            )
    return graph.add_node("Gather", graph.add_node("Shape", y), graph.add_constant([-1]))


def generate_dim_arithmetic(graph):
    """Adds integer arithmetic on the lengths of vectors and on an input value, and shapes computed from the results."""
    vectors = [graph.add_tensor([graph.choose_int(0, 12)]) for _ in range(2)]
    numbers = [graph.add_node("Shape", x) for x in vectors] + [
        graph.add_tensor([1], "int64") for _ in range(graph.choose_flag())
    ]
    for _ in range(graph.choose_int(4, 12)):
        numbers.append(
            add_random_arithmetic(graph, numbers)
            if graph.choose_int(0, 4)
            else add_random_length(graph, graph.choose_item(*vectors), numbers)
        )
