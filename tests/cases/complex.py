import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import as_complex, as_real

from harness import N, boolean, case, f32, f64, i64

Z = f32(N, 3, 2)


def add_complex_case(ops, function, *specs, **options):
    """Converts float inputs to complex tensors, and complex results to pairs of floats."""

    def call_on_complex(*inputs):
        results = function(*[as_complex(x) if x.dtype in (paddle.float32, paddle.float64) else x for x in inputs])
        return [as_real(y) if paddle.is_complex(y) else y for y in paddle.utils.flatten(results)]

    case(ops, call_on_complex, *specs, **options)


for dtype in f32, f64:
    pairs = dtype(N, 3, 2)
    add_complex_case("as_complex as_real real imag conj", lambda z: (z.real(), z.imag(), z.conj()), pairs)
    add_complex_case("abs angle", lambda z: (z.abs(), z.angle()), pairs)
    add_complex_case(
        "add subtract multiply divide", lambda z, w: (z + w, z - w, z * w, z / w, z * z), pairs, dtype(3, 2)
    )
    add_complex_case("exp log sqrt square", lambda z: (z.exp(), z.log(), z.sqrt(), z.square(), z.reciprocal()), pairs)
    case("complex", lambda x, y: as_real(paddle.complex(x, y)), dtype(N, 1), dtype(3))
for size in 1e30, 1e-30:
    add_complex_case("abs divide", lambda z: (z.abs() / size, z / z.conj()), f32(N, 2, lo=-size, hi=size))
add_complex_case("abs angle", lambda z: (z.abs(), z.angle()), f32.of([[0, 0], [-1, 0]], [[0, -2], [-np.inf, 1]]))
case("angle conj", lambda x: (x.angle(), x.conj()), f32.of([-1, 0, 2], [3, np.nan, -0.0]))
add_complex_case("scale", lambda z: (z * 2 + 1.5, paddle.scale(z, 3, 2, bias_after_scale=False), -z), Z)
add_complex_case("multiply cast", lambda z: (z * 2j + (1 - 1j), z * z.real(), z.imag() / z), Z)
add_complex_case("cast", lambda z: [z.astype(name) for name in ("complex128", "float64", "int32")], Z)
add_complex_case("cast", lambda z: z.astype("bool"), f32.of([[0, 0], [0, 1]], [[1, 0], [0, 0]]))
add_complex_case(
    "equal not_equal", lambda z: (z == z.conj(), z != z.conj()), f32.of([[1, 0], [0, 1]], [[1, 2], [0, 0]])
)
add_complex_case("matmul", lambda z, w: paddle.matmul(z, w, transpose_y=True), Z, f32(4, 3, 2).weight())
add_complex_case("einsum", lambda z, w: paddle.einsum("bix,iox->box", z, w), f32(N, 3, 4, 2), f32(3, 5, 4, 2))
add_complex_case("sum mean cumsum", lambda z: (z.sum(0), z.mean(), z.cumsum(1)), Z)
add_complex_case("reshape transpose slice", lambda z: (z.reshape([3, -1]), z.T, z[1:, 0], z[:, ::2]), Z)
add_complex_case(
    "concat stack split", lambda z: (paddle.concat([z, z * z]), paddle.stack([z, -z]), z.split([1, 2], 1)), Z
)
add_complex_case("roll flip tile", lambda z: (z.roll(1, 1), z.flip(0), z.tile([1, 2]), z[None].expand([2, -1, 3])), Z)
add_complex_case("gather", lambda z, i: (z.gather(i, 1), z.index_select(i, 1)), Z, i64(4, lo=0, hi=2))
add_complex_case("pad pad3d", lambda z: (F.pad(z, [1, 0, 0, 2], value=2), F.pad(z[None], [1, 1], "reflect")), Z)
add_complex_case("where full_like", lambda z, c: paddle.where(c, z, paddle.ones_like(z)), Z, boolean(N, 3))
add_complex_case("assign_value", lambda z: z * paddle.to_tensor([1j, 2, 3 - 1j], "complex64"), Z)


def keep_low_modes(z):
    low = paddle.zeros([paddle.shape(z)[0], 5], "complex64")
    low = paddle.static.setitem(low, (slice(None), slice(2)), z[:, :2])
    return paddle.static.setitem(low, (slice(None), 3), 2 - 1j)


add_complex_case("set_value set_value_with_tensor", keep_low_modes, Z)


class Rotation(paddle.nn.Layer):
    def __init__(self):
        super().__init__()
        self.register_buffer("phases", paddle.to_tensor(np.exp(1j * np.arange(3)).astype("complex64")))

    def forward(self, x):
        return as_real(as_complex(x) * self.phases)


def complex_value_in_loop(x, count):
    z = as_complex(x)
    while count > 0:
        z = z * 1j + 1 if count % 2 == 0 else z.conj()
        count = count - 1
    return as_real(z)


case("parameter multiply", Rotation, Z)
case("while if", complex_value_in_loop, Z, i64.of(0, 3, 4))
case("as_complex", lambda x: as_complex(x), Z, refused="paddle.as_real()")
add_complex_case("tanh", paddle.tanh, Z, refused="not supported for complex numbers")
add_complex_case("diag", lambda z: paddle.diag(z, padding_value=2), f32(3, 2))
add_complex_case("dot kron", lambda z, w: (paddle.dot(z, w), paddle.kron(z, w)), f32(3, 2), f32(3, 2))
add_complex_case("masked_fill", lambda z, mask: z.masked_fill(mask, 2.0), Z, boolean(N, 3))
add_complex_case("tril trace diagonal", lambda z: (z.tril(), z.trace(), z.diagonal()), f32(3, 3, 2))
add_complex_case("unbind squeeze", lambda z: (z.unbind(1), z[:1].squeeze(0), paddle.shape(z)), Z)
add_complex_case("index_put", lambda z, i, w: z.index_put((i,), w), f32(3, 2), i64.of([0, 2], [2, 1]), f32(2, 2))
