import paddle
import paddle.nn.functional as F
from paddle import _C_ops, nn
from paddle.incubate.nn.functional import fused_layer_norm, fused_rms_norm

from harness import N, case, f32, f64, property_test, rename_op, set_attributes
from harness.edits import find_top_op

from ._images import LAYOUTS, generate_dims, make_image

SIZES = ((4, 5), (3, 2))


def make_vectors(count, length, dtype=f32):
    return [dtype(length, lo=0.5, hi=2)] * count


for layout in LAYOUTS[2]:
    x = make_image(6, SIZES, layout)
    case("batch_norm", lambda: nn.BatchNorm2D(6, data_format=layout), x)
    case("batch_norm", lambda: nn.BatchNorm2D(6, data_format=layout, use_global_stats=False), x)
    case("group_norm", lambda: nn.GroupNorm(2, 6, data_format=layout), x)
    case("affine_channel", lambda x, s, b: _C_ops.affine_channel(x, s, b, layout), x, *make_vectors(2, 6))
    case("pool3d", lambda x: F.local_response_norm(x, 3, 0.1, data_format=layout), make_image(6, (3, 2), layout))

case("batch_norm", lambda: nn.BatchNorm1D(3), f32(N, 3))
case("batch_norm", lambda: nn.BatchNorm1D(3, data_format="NLC"), f32(N, 4, 3))
case("batch_norm", lambda: nn.BatchNorm3D(3, data_format="NDHWC"), f32(N, 2, 3, 4, 3))
case("batch_norm", lambda: nn.BatchNorm2D(3, weight_attr=False, bias_attr=False), make_image(3, SIZES))
case("batch_norm", lambda: nn.BatchNorm(3, trainable_statistics=True), make_image(3, SIZES))
case("batch_norm", lambda x, *v: F.batch_norm(x, *v), make_image(3, SIZES, dtype=f64), *make_vectors(4, 3, f64))
case(
    "batch_norm",
    lambda x, *v: _C_ops.batch_norm(x, *v, True, 0.9, 1e-3, "NCHW", False, True)[:5],
    make_image(3, SIZES),
    *make_vectors(4, 3),
)
case(
    "sync_batch_norm",
    lambda x, *v: F.batch_norm(x, *v),
    make_image(3, SIZES),
    *make_vectors(4, 3),
    edit=rename_op("batch_norm", "sync_batch_norm_"),
    same_as=lambda x, *v: F.batch_norm(x, *v),
)

case("layer_norm", lambda: nn.LayerNorm(5), f32(N, (3, 1), 5))
case("layer_norm", lambda: nn.LayerNorm([3, 5], 1e-3), f32(N, 3, 5))
case("layer_norm", lambda: nn.LayerNorm(5, weight_attr=False), f32(N, 5))
case("layer_norm", lambda: nn.LayerNorm(5, bias_attr=False), f32((2, 0), 5))
case("layer_norm", lambda x: _C_ops.layer_norm(x, None, None, 1e-5, 1), f32(N, (3, 4), 5))
case("layer_norm", lambda x, s, b: F.layer_norm(x, 5, s, b), f64(N, 5), *make_vectors(2, 5, f64))

case("group_norm", lambda: nn.GroupNorm(4, 4, weight_attr=False, bias_attr=False), f32(N, 4, (3, 5)))
case("group_norm", lambda: nn.GroupNorm(1, 4), f32(N, 4))
case("group_norm", lambda: nn.GroupNorm(2, 4), f32((2, 0), 4, 3, 3))
case("group_norm", lambda: nn.GroupNorm(2, 4), f32((2, 0, 1), 4, (3, 2, 0), (3, 5)))
case("instance_norm", lambda x: F.instance_norm(x * 2), f32(1, 2, (3, 0), 3))
case("group_norm", lambda: nn.GroupNorm(2, 4, data_format="NDHWC"), f32(N, 2, 3, 2, 4))
case("group_norm", lambda x, s, b: F.group_norm(x, 2, weight=s, bias=b), f64(N, 4, 3, 2), *make_vectors(2, 4, f64))

case("instance_norm", lambda: nn.InstanceNorm1D(3), f32(N, 3, (4, 5)))
case("instance_norm", lambda: nn.InstanceNorm2D(3, weight_attr=False, bias_attr=False), make_image(3, SIZES))
case("instance_norm", lambda: nn.InstanceNorm3D(3), f32(N, 3, 2, 3, 2))
case("instance_norm", lambda x, s, b: F.instance_norm(x, weight=s, bias=b), f64(N, 3, 4), *make_vectors(2, 3, f64))


def make_fetch_edit(name, result_index):
    """The API doesn't return these results, so the edit makes result `result_index` the output."""

    def edit(program):
        result, fetch = find_top_op(program, name)["O"][result_index], find_top_op(program, "fetch")
        fetch["I"][0]["%"], fetch["O"][0]["TT"] = result["%"], result["TT"]

    return edit


for result_index in 1, 2:
    case("layer_norm", lambda: nn.LayerNorm(5), f32(N, 3, 5), edit=make_fetch_edit("layer_norm", result_index))
    case("group_norm", lambda: nn.GroupNorm(2, 4), f32(N, 4, 3, 2), edit=make_fetch_edit("group_norm", result_index))
    case(
        "instance_norm",
        lambda: nn.InstanceNorm2D(4),
        f32(N, 4, 3, 2),
        edit=make_fetch_edit("instance_norm", result_index),
    )

case("spectral_norm", lambda: nn.SpectralNorm([3, 4, 2], dim=1, power_iters=2), f32(3, 4, 2))
case("spectral_norm", lambda: nn.SpectralNorm([3, 4], power_iters=0), f32(3, 4))
case("conv2d", lambda: nn.utils.spectral_norm(nn.Conv2D(2, 3, 2)), make_image(2, SIZES))


def make_replacement_edit(name, new_name, **attributes):
    """Returns an edit that makes an op with two results, which the API of a CPU build doesn't export."""

    def edit(program):
        op = find_top_op(program, name)
        op["O"].append(op["O"][0] | {"%": 1000})
        op.pop("OA")
        rename_op(name, new_name)(program)
        set_attributes(new_name, **attributes)(program)

    return edit


for layout, alpha in ("NCHW", 0.1), ("NHWC", 0.1), ("NCHW", 0.0):
    lrn = make_replacement_edit("relu", "lrn", n=3, k=2.0, alpha=alpha, beta=0.75, data_format=layout)
    case("lrn", F.relu, make_image(6, SIZES, layout), edit=lrn)


def normalize_rms(x, axes=-1):
    return x * paddle.rsqrt((x * x).mean(axes, keepdim=True) + 1e-3)


rows = f32(N, 3, 4)
for shape, axes in ([4], [2]), ([3, 4], [1, 2]):
    case(
        "rms_norm",
        lambda x, s: x * s,
        rows,
        f32(*shape),
        edit=make_replacement_edit("multiply", "rms_norm", normalized_shape=shape, epsilon=1e-3),
        same_as=lambda x, s: normalize_rms(x, axes) * s,
    )
for op, edit in ("fused_rms_norm_quant", None), ("rms_norm", rename_op("fused_rms_norm_quant", "rms_norm")):
    case(
        op,
        lambda x, s: fused_rms_norm(x, s, None, 1e-3, 2)[0],
        rows,
        f32(4),
        edit=edit,
        same_as=lambda x, s: normalize_rms(x) * s,
    )
    case(
        op,
        lambda x, r, s, b, c: fused_rms_norm(x, s, b, 1e-3, 2, c, r)[:2],
        rows,
        rows,
        *make_vectors(3, 4),
        edit=edit,
        same_as=lambda x, r, s, b, c: (normalize_rms(x + r + c) * s + b, x + r + c),
    )
case(
    "fused_bias_residual_layernorm",
    lambda x, r, s, b, c: fused_layer_norm(x, s, b, 1e-5, 0.5, 2, c, r)[:2],
    rows,
    rows,
    *make_vectors(3, 4),
    same_as=lambda x, r, s, b, c: (F.layer_norm(x + r / 2 + c, 4, s, b), x + r / 2 + c),
)
case(
    "fused_bias_residual_layernorm",
    lambda x: fused_layer_norm(x, None, None, 1e-5, begin_norm_axis=2)[0],
    rows,
    same_as=lambda x: F.layer_norm(x, 4),
)
case(
    "fused_bias_residual_layernorm",
    lambda x, r: fused_layer_norm(x, None, None, 1e-5, 0.5, 2, None, r)[0],
    rows,
    rows,
    same_as=lambda x, r: x + r / 2,
)


@property_test
def group_norms(rng):
    rank, groups, size = rng.randint(1, 3), rng.randint(1, 3), rng.randint(1, 3)
    layout = rng.choice(LAYOUTS[rank])
    x = make_image(groups * size, generate_dims(rng, [3] * rank), layout)
    case("group_norm", lambda: nn.GroupNorm(groups, groups * size, data_format=layout), x)
