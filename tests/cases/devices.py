"""Ops that occur only in exports from an accelerator, or that request an accelerator's behaviour."""

import paddle
import paddle.nn.functional as F

from harness import N, boolean, case, f32, i64

from ._cuda import add_cuda_case

for op in "memcpy", "memcpy_d2h", "memcpy_h2d":
    add_cuda_case(op, "0", paddle.assign, f32(N, 3), dst_place_type=0)
add_cuda_case("npu_identity", "0", paddle.assign, f32(N, 3), format=3)
add_cuda_case("depend", "0 1", lambda x, _: x, f32(N, 3), f32(2))
add_cuda_case("restrict_nonzero", "0", paddle.nonzero, boolean.of([1, 0, 1], [0, 1, 1]), total_true_num=2)

for rank, convolve, layout in (2, F.conv2d, "NCHW"), (2, F.conv2d, "NHWC"), (3, F.conv3d, "NCDHW"):
    window = {"strides": [2] * rank, "paddings": [1] * rank, "dilations": [1] * rank, "padding_algorithm": "EXPLICIT"}
    add_cuda_case(
        f"depthwise_conv{rank}d_bias",
        "0 1 2",
        lambda x, w, b: convolve(x, w, b, 2, 1, groups=4, data_format=layout),
        f32(N, *[4] * (rank + 1)),
        f32(4, 1, *[3] * rank),
        f32(4),
        groups=4,
        data_format=layout,
        **window,
    )

case(
    "embedding_with_scaled_gradient",
    lambda ids, table: F.embedding(ids, table, padding_idx=1, scale_grad_by_freq=True),
    i64(N, 4, lo=0, hi=2),
    f32(3, 2),
)
