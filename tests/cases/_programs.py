"""Programs built op by op. Paddle's exporter drops or rewrites most in-place ops, but older exports have them."""

import json
import tempfile

import paddle
from paddle import _C_ops
from paddle.base.libpaddle import pir

from harness import case


def add_exact_case(ops, function, *specs, edit=None, **options):
    """Declares a case whose program has exactly the ops that `function` calls. `function` returns a list of outputs."""

    def replace_program(program):
        static_program = paddle.static.Program()
        with paddle.pir_utils.IrGuard(), paddle.static.program_guard(static_program, paddle.static.Program()):
            inputs = [paddle.static.data(f"x{i}", spec.declared_shape, spec.dtype) for i, spec in enumerate(specs)]
            outputs = function(*inputs)
            first_column = sum(op.name() == "pd_op.fetch" for op in static_program.global_block().ops)
            for column, output in enumerate(outputs, first_column):
                build_fetch(output, column)
        with tempfile.NamedTemporaryFile(suffix=".json") as file:
            paddle.base.core.serialize_pir_program(static_program, file.name, True, False, True)
            program.update(json.load(file))
        if edit:
            edit(program)

    case(ops, lambda *inputs: inputs, *specs, edit=replace_program, **options)


def build_fetch(value, column):
    _C_ops.fetch(value, f"output_{column}", column)


def build_if(condition, then_body, else_body=list):
    """Returns the results of an `if`. Each function returns a list."""
    op = pir.build_if_op(condition)
    with op.true_block():
        pir.cf_yield(then_body())
    with op.false_block():
        pir.cf_yield(else_body())
    op.update_output()
    return op.results()


def build_while(condition, initial, body):
    """Returns the results of a `while`. `body` returns the next condition, then the next values."""
    op = pir.build_while_op(condition, initial)
    with op.body() as block:
        pir.cf_yield(body(*block.args()))
    return op.as_operation().results()


def build_counted_loop(trip_count, initial, body):
    def build_body(counter, *values):
        values = body(*values)
        counter = counter + 1
        return [counter < trip_count, counter, *values]

    zero = paddle.zeros([], "int64")
    return build_while(zero < trip_count, [zero, *initial], build_body)[1:]


def add_in_place(x, amount=100.0):
    return _C_ops.scale_(x, 1.0, amount, True)


def sum_into_copy(*values):
    """Sums into new memory. Paddle would rewrite `+` into `+=` at a value's last use, even if it has aliases."""
    return paddle.stack(values).sum(0)
