"""Programs with ops or values that onnx-half must keep in float32."""

import paddle

from harness import N, case, f32, i64

case(
    "index_add",
    lambda x, indices: paddle.index_add(x, indices, 0, x[:2].tanh()),
    f32(3, 2),
    i64.of([0, 0], [2, 1]),
    options="--half",
)
for reduction in "assign", "add", "mul", "amax", "amin", "mean":
    case(
        "put_along_axis",
        lambda x, indices: paddle.put_along_axis(x, indices, x.tanh(), 1, reduction),
        f32(2, 3),
        i64(2, 3, lo=0, hi=2),
        options="--half",
    )

# In float16, angles from 2,048 to 8,192 are multiples of 2 or 4.
FREQUENCIES = f32.of([[1.0, 0.5, 0.625], [0.875, 0.25, 0.75]]).weight()
case(
    "matmul tile cos",
    lambda positions, frequencies: ((positions + 3000).astype("float32") @ frequencies).T.tile([1, 2]).cos(),
    i64(N, 2),
    FREQUENCIES,
    options="--half",
)
for name in "sin", "cos", "tan":
    case(
        f"einsum {name}",
        lambda x, frequencies: getattr(paddle, name)(paddle.einsum("ni,ij->nj", x, frequencies) + 1).clip(-1, 1),
        f32(N, 2, lo=500, hi=600),
        FREQUENCIES,
        options="--half",
    )
case("multiply sin", lambda x, w: (x * w).sin(), f32(N, 1, 1, lo=2000, hi=3000), FREQUENCIES, options="--half")
# The product exceeds 65,504.
case(
    "matmul",
    lambda positions, w: (positions * 9000).astype("float32") @ w / 1000,
    i64(N, 2, lo=7, hi=9),
    FREQUENCIES,
    options="--half",
)
