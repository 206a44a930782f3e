"""Op cases: a few lines of Paddle that are exported, converted, and compared with Paddle Inference.

    tests/run-cases                        everything, and that each op in the op table has a passing case
    tests/run-cases pool conv              tests/cases/pool.py and conv.py
    tests/run-cases pool -k ceil -o 17     cases whose label matches a regular expression, at one opset
    tests/run-cases pool --draws 200 --seed 7      a longer property test
    tests/run-cases --score                counts of correct, refused and incorrect models, for p2o and Paddle2ONNX too

Writing a case (tests/cases/harness_features.py shows each feature)

    case("relu", lambda x: F.relu(x), f32(N, 3))
    case("conv2d", lambda: nn.Conv2D(3, 4, 3), f32(N, 3, (8, 11), (9, 6)))
    for axis, keep in product([0, -1], [False, True]):
        case("sum", lambda x: x.sum(axis, keepdim=keep), i64(N, 4))

The first argument names the ops that the export must contain, separated by spaces, as pir-flatten names them; `add`
also matches `add_`. The second is a function of the inputs, or a factory: a Layer class, or a function without
arguments that returns a Layer or a function. Parameters with a constant initial value get random values.
Python's `if`, `while` and `for` on tensors are exported from a `def` or a Layer, but not from what a lambda calls.
A case captures the values that its variables had when it was declared, so loops need no `axis=axis`.

Inputs: f16, f32, f64, i8, u8, i16, i32, i64, boolean

    f32(2, 3)                  random values: floats in [-3, 3], integers in [-9, 9]. f32() is 0-D
    f32((2, 5), 3)             a tuple is a dynamic dimension, with its size in each set of inputs. N is (2, 3)
    i64(4, lo=0, hi=7)         a range, both ends included
    i64.of([0, 2], [1])        the array for each set. Dimensions that differ are dynamic; all are with dynamic=True
    f32(4, 3).weight()         passed as a parameter of the model instead of an input

There are at least two sets; if a tuple or a list of arrays is shorter, its last entry repeats.

Options

    since=16                   refused below opset 16 with a message that says "opset 16"; correct from 16 on
    refused="text"             refused at every opset, with that text in the message
    constant=True              the result does not depend on the input; without this option, that is a failure
    check=function             replaces the comparison of values, for results that are random or unspecified:
                               function(inputs, expected, actual) gets three lists of arrays, and asserts
    edit=function              changes the exported JSON before it is run: set_attributes("pool2d", ceil_mode=True),
                               rename_op("add", "add_"), or your own. paddle._C_ops calls also work inside any case
    options="--sampling argmax"    for pir2onnx-nodes
    options="--half"           also converted with onnx-half, and compared within 2% under emulated float16 rounding
    openvino=True              also run on OpenVINO at the default opset, for results that ONNX leaves unspecified
    quantised=True             compared with eager mode, because Paddle Inference can't load such exports
    same_as=function           for an op that Paddle can't run on every CPU: equivalent ops, which run in eager mode

Property tests are functions under @property_test. Each call, or draw, gets a random.Random and declares a case. The
seed includes the function's name. A generated case may give the same result for all inputs, and may set since=None to
take the minimum opset from the refusal.

Each case is converted at every opset in OPSETS, with and without onnx-simplify. The model must pass ONNX's full check,
keep Paddle's names, run on two threads of ONNX Runtime without a warning, and give Paddle's dtypes, shapes and values.
At the default opset, it also runs without ONNX Runtime's optimiser.

Exports, Paddle's outputs and digests of the models that passed are cached in ~/.cache/pir2onnx/cases, one directory
per case, named after its code and inputs. A failure prints that directory. Files in tests/cases that start with `_`
are for code that families share.
"""

from .case import assert_close, case, property_test
from .edits import rename_op, set_attributes
from .specs import N, boolean, f16, f32, f64, i8, i16, i32, i64, u8

__all__ = [
    "N", "assert_close", "boolean", "case", "f16", "f32", "f64", "i8", "i16", "i32", "i64", "property_test",
    "rename_op", "set_attributes", "u8",
]  # fmt: skip
