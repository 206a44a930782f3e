from itertools import product

import paddle
import paddle.nn.functional as F

from harness import case, f16, f32, f64, i32, i64, property_test, set_attributes, u8

from ._images import LAYOUTS, generate_dims, generate_ints, make_image

STATIC, DYNAMIC = (16, 7), ((16, 5, 1), (7, 10, 3))
RANKS = {"nearest": 2, "linear": 1, "bilinear": 2, "bicubic": 2, "trilinear": 3}


def add_resize_case(mode, x, align_corners=False, **options):
    """Paddle's API has no align_corners for nearest, which other exporters write."""
    op = "interp_antialias" if options.get("antialias") else f"{mode}_interp"
    edit = set_attributes(op, align_corners=True) if align_corners else None
    case(op, lambda x: F.interpolate(x, mode=mode, **options), x, edit=edit)


for mode, align_corners, align_mode in [
    ("nearest", False, 0),
    ("nearest", True, 0),
    ("bilinear", False, 0),
    ("bilinear", False, 1),
    ("bilinear", True, 0),
    ("bicubic", False, 0),
    ("bicubic", True, 0),
]:
    alignment = {"align_corners": align_corners, "align_mode": align_mode}
    add_resize_case(mode, make_image(2, DYNAMIC), scale_factor=2, **alignment)
    add_resize_case(mode, make_image(2, STATIC), size=[31, 4], **alignment)
    add_resize_case(mode, make_image(2, STATIC), scale_factor=[0.6, 1.5], **alignment)
    add_resize_case(mode, make_image(2, DYNAMIC), size=[1, 9], **alignment)

for mode in "nearest", "bilinear":
    op, x = f"{mode}_interp", make_image(2, DYNAMIC)
    case(op, lambda x, size: F.interpolate(x, size, mode=mode), x, i32.of([9, 4], [1, 23]))
    case(op, lambda x, height: F.interpolate(x, [height, 5], mode=mode), x, i64.of(9, 4))
    case(op, lambda x, y: F.interpolate(x, paddle.shape(y)[2:], mode=mode), x, make_image(1, ((5, 9), (14, 3))))
    case(op, lambda x, scale: F.interpolate(x, None, scale, mode), x, f32.of([0.7, 2], [1.1, 1.01], [3, 1]))
    case(op, lambda x, scale: F.interpolate(x, None, scale, mode), x, f32.of(1.5, 2))
    add_resize_case(mode, make_image(2, DYNAMIC, "NHWC"), scale_factor=3, data_format="NHWC")
    # 100 * 0.29 is below 29 in float64, but not in float32.
    for sizes in (100, 10), ((100, 7), (10, 20)):
        add_resize_case(mode, make_image(1, sizes), scale_factor=[0.29, 0.7])
    add_resize_case(mode, make_image(2, ((5, 12), 6)), scale_factor=1.125)
    for dtype in f16, f64:
        add_resize_case(mode, make_image(2, STATIC, dtype=dtype), scale_factor=2)

# ONNX Runtime fails on a cubic Resize that shrinks between two Transposes.
add_resize_case("bicubic", make_image(2, STATIC, "NHWC"), size=[5, 4], data_format="NHWC")
case(
    "bicubic_interp",
    lambda x: F.interpolate(x.transpose([0, 3, 1, 2]) * 2, [5, 4], mode="bicubic").transpose([0, 2, 3, 1]),
    make_image(2, STATIC, "NHWC"),
)

# Here Resize would round some coordinates to different pixels.
add_resize_case("nearest", make_image(1, (14, 26)), size=[46, 22])
for dtype in u8, i32, i64:
    add_resize_case("nearest", make_image(2, STATIC, dtype=dtype), scale_factor=2)
add_resize_case("bilinear", make_image(2, STATIC, dtype=u8), scale_factor=2)
add_resize_case("nearest", make_image(2, (3, 4, (5, 2))), scale_factor=2, data_format="NCDHW")

for mode, align_corners in product(["linear", "trilinear"], [False, True]):
    rank = RANKS[mode]
    first, last = ("NCW", "NWC") if rank == 1 else LAYOUTS[rank]
    sizes = [(5, 8), 4, 3][:rank]
    add_resize_case(mode, make_image(2, sizes), size=[1, 7, 2][:rank], align_corners=align_corners, data_format=first)
    add_resize_case(mode, make_image(2, sizes, last), scale_factor=1.5, align_corners=align_corners, data_format=last)

for mode, align_corners in product(["bilinear", "bicubic"], [False, True]):
    add_resize_case(mode, make_image(2, DYNAMIC), size=[5, 9], align_corners=align_corners, antialias=True)
    add_resize_case(mode, make_image(2, STATIC), scale_factor=[0.4, 1], align_corners=align_corners, antialias=True)


@property_test
def interpolation_options(rng):
    mode = rng.choice(list(RANKS))
    rank = RANKS[mode]
    layout = rng.choice(("NCW", "NWC") if rank == 1 else LAYOUTS[rank])
    max_size = 30 if rank < 3 else 8
    scales = [rng.choice([0.5, 0.7, 1, 1.1, 1.25, 2, 2.3, 3, 7]) for _ in range(rank)]
    options = rng.choice([{"size": generate_ints(rng, rank, 1, max_size)}, {"scale_factor": scales}])
    options |= {"align_corners": rng.random() < 0.3, "align_mode": rng.randint(0, 1), "data_format": layout}
    options["antialias"] = mode.startswith("bi") and rng.random() < 0.2
    add_resize_case(
        mode,
        make_image(2, generate_dims(rng, [2] * rank, max_size), layout, rng.choice([f32, f32, f32, f64])),
        **options,
    )
