import paddle
import paddle.nn.functional as F
from paddle import _C_ops

from harness import N, case, f32

from ._cuda import add_cuda_case

for name, activation in ("none", paddle.assign), ("relu", F.relu), ("gelu", lambda x: F.gelu(x, approximate=True)):
    flag = name == "relu"
    case(
        "fused_gemm_epilogue",
        lambda x, w, b: _C_ops.fused_gemm_epilogue(x, w, b, flag, flag, name)[0],
        f32(4, N) if flag else f32(N, 2, 4),
        f32(128, 4) if flag else f32(4, 128),
        f32(128),
        same_as=lambda x, w, b: activation(paddle.matmul(x, w, flag, flag) + b),
    )

add_cuda_case(
    "fused_gemm_epilogue",
    "0 1 2",
    lambda x, w, b: x,
    f32(2, 4, 3),
    f32(4, 5),
    f32(5),
    trans_x=True,
    trans_y=False,
    activation="none",
    refused="trans_x with an x of rank 3",
)

ACTIVATIONS = {
    "relu": F.relu,
    "gelu": F.gelu,
    "geglu": lambda x: F.gelu(x[:, :3]) * x[:, 3:],
    "swiglu": lambda x: F.silu(x[:, :3]) * x[:, 3:],
}
unused = {"compute_dtype": "default", "quant_scale": -1.0, "quant_round_type": 0, "quant_max_bound": 0.0}
for name, activation in ACTIVATIONS.items():
    add_cuda_case(
        "fused_bias_act", "0 1 - - -", lambda x, b: activation(x + b), f32(N, 6), f32(6), act_method=name, **unused
    )

for mode, keep_probability in ("upscale_in_train", 1), ("downgrade_in_infer", 0.75):
    options = {"p": 0.25, "is_test": True, "mode": mode, "seed": 0, "fix_seed": False}
    add_cuda_case("fused_dropout_add", "0 1 -", lambda x, y: x * keep_probability + y, f32(N, 3), f32(N, 3), **options)
