"""Runs a random program in Paddle's eager mode, and rejects one whose results could depend on rounding."""

from dataclasses import dataclass

import numpy as np
import paddle

from .program import Assignment, Branch, Loop

MAX_MAGNITUDE, MAX_ELEMENT_COUNT, MAX_RANK = 256, 2000, 5
# Products and sums of multiples of this, up to MAX_MAGNITUDE, are exact in float32.
EXACT_STEP = 1 / 16


class RejectedError(Exception):
    pass


@dataclass
class Variable:
    tensor: paddle.Tensor
    is_exact: bool = True


def _reject_unless(condition):
    if not condition:
        raise RejectedError


def gather(x, indices, axis):
    """Rejects an index out of range, which Paddle does not check if `x` is empty."""
    _reject_unless(not paddle.in_dynamic_mode() or max(indices) < x.shape[axis])
    return paddle.gather(x, paddle.to_tensor(indices), axis)


def expand_as(x, y):
    """Rejects shapes that do not broadcast. If `x` is empty, Paddle returns uninitialised memory for them."""
    _reject_unless(not paddle.in_dynamic_mode() or np.broadcast_shapes(x.shape, y.shape) == tuple(y.shape))
    return x.expand_as(y)


def matmul(x, y, transpose_x, transpose_y):
    """Rejects batch dims that do not broadcast, which Paddle does not check if an operand is empty."""
    if paddle.in_dynamic_mode():
        np.broadcast_shapes(x.shape[:-2], y.shape[:-2])
    return paddle.matmul(x, y, transpose_x, transpose_y)


def divide(x, y):
    """Replaces a divisor of -0 with +0, since the sign of a zero is unspecified."""
    return paddle.divide(x, paddle.where(y == 0, paddle.zeros_like(y), y))


NAMESPACE = {"paddle": paddle, "F": paddle.nn.functional, "_C_ops": paddle._C_ops}
NAMESPACE |= {function.__name__: function for function in (gather, expand_as, matmul, divide)}


def evaluate_expression(expression, tensors):
    return eval(expression, NAMESPACE | tensors)


def _run_assignment(statement, variables):
    traits = statement.traits.split()
    operands = [variables[name] for name in statement.operands]
    are_exact = all(operand.is_exact for operand in operands)
    _reject_unless(are_exact or "step" not in traits)
    for array in (operand.tensor.numpy() for operand in operands):
        _reject_unless(("nan" in traits or np.isfinite(array).all()) and (array.size or "nonempty" not in traits))
    tensor = evaluate_expression(statement.expression, {name: variables[name].tensor for name in statement.operands})
    _reject_unless(tensor.ndim <= MAX_RANK and min(tensor.shape, default=0) >= 0 and tensor.size <= MAX_ELEMENT_COUNT)
    array = tensor.numpy()
    finite = array[np.isfinite(array)].astype(np.float64)
    _reject_unless((np.abs(finite) <= MAX_MAGNITUDE).all())
    is_exact = array.dtype.kind != "f" or (
        are_exact
        and "inexact" not in traits
        and bool({"exact", "step"} & {*traits})
        and not (finite % EXACT_STEP).any()
    )
    if "write" in traits:
        operands[0].is_exact = is_exact
        return operands[0]
    # Eager mode returns views, and Paddle Inference copies.
    return Variable(paddle.to_tensor(array), is_exact)


def run_statement(statement, variables):
    """Adds the statement's results to `variables`."""
    match statement:
        case Assignment():
            variables[statement.target] = _run_assignment(statement, variables)
        case Branch():
            block = statement.blocks[0 if variables[statement.condition].tensor else 1]
            variables.update(zip(statement.targets, run_block(block, variables), strict=True))
        case Loop():
            carried = [variables[name] for name in statement.initial]
            for _ in range(int(variables[statement.trip_count].tensor)):
                carried = run_block(statement.body, variables | dict(zip(statement.arguments, carried, strict=True)))
            variables.update(zip(statement.targets, carried, strict=True))


def run_block(block, variables):
    variables = dict(variables)
    for statement in block.statements:
        run_statement(statement, variables)
    return [variables[name] for name in block.results]


def make_variables(arrays):
    return {name: Variable(paddle.to_tensor(array)) for name, array in arrays.items()}


def run_eagerly(program, feed):
    return [result.tensor.numpy() for result in run_block(program.body, make_variables(feed | program.parameters))]
