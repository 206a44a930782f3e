"""Writes a random program as a Paddle inference model, with exactly the ops of its statements."""

import paddle

from cases._programs import build_counted_loop, build_fetch, build_if
from node_streams import write_weights

from .interpreter import evaluate_expression
from .program import Assignment, Branch, Loop


def _build_block(block, values):
    values = dict(values)
    for statement in block.statements:
        match statement:
            case Assignment():
                values[statement.target] = evaluate_expression(statement.expression, values)
            case Branch():
                bodies = [lambda body=body: _build_block(body, values) for body in statement.blocks]
                values.update(zip(statement.targets, build_if(values[statement.condition], *bodies), strict=True))
            case Loop():
                values.update(zip(statement.targets, _build_loop(statement, values), strict=True))
    return [values[name] for name in block.results]


def _build_loop(loop, values):
    def build_body(*arguments):
        return _build_block(loop.body, values | dict(zip(loop.arguments, arguments, strict=True)))

    return build_counted_loop(values[loop.trip_count], [values[name] for name in loop.initial], build_body)


def export_program(program, directory):
    static_program = paddle.static.Program()
    with paddle.pir_utils.IrGuard(), paddle.static.program_guard(static_program, paddle.static.Program()):
        values = {
            name: paddle.static.data(name, shape, program.feeds[0][name].dtype)
            for name, shape in program.shapes.items()
        }
        for name, array in program.parameters.items():
            zeros = paddle.nn.initializer.Constant()
            values[name] = paddle.pir.core.create_parameter("float32", list(array.shape), name, initializer=zeros)
        for column, output in enumerate(_build_block(program.body, values)):
            build_fetch(output, column)
    paddle.base.core.serialize_pir_program(static_program, str(directory / "inference.json"), True, False, True)
    if program.parameters:
        write_weights(directory / "inference.pdiparams", *(array for _, array in sorted(program.parameters.items())))
