import paddle

from harness import N, case, f32, f64, i32, i64, set_attributes

from ._numbers import make_special_values

NAMES = "abs acos acosh asin asinh atan atanh ceil cos cosh erf exp expm1 floor log log10 log1p log2 reciprocal round"
NAMES += " rsqrt sign sin sinh square tan tanh trunc"

for name in NAMES.split():
    for dtype in f32, f64:
        case(name, lambda x: getattr(paddle, name)(x), make_special_values(dtype, max_magnitude=3))

# Paddle's float32 square root of infinity is NaN or infinity, depending on the element's index.
case("sqrt", lambda x: x.sqrt(), f32.of([-1, 0, 1e-6, 2], [9]))
case("sqrt", lambda x: x.sqrt(), make_special_values(f64, max_magnitude=3))

for name in ["asinh", "erf", "expm1", "log1p", "sinh", "atanh"]:
    for dtype in f32, f64:
        case(name, lambda x: getattr(paddle, name)(x), dtype(N, 4, lo=-1e-9, hi=1e-9))

for name in [
    "abs",
    "ceil",
    "exp",
    "expm1",
    "floor",
    "log",
    "log10",
    "log1p",
    "log2",
    "round",
    "sign",
    "square",
    "trunc",
]:
    case(name, lambda x: getattr(paddle, name)(x), i64(N, 4, lo=-2, hi=9))

for decimals in 2, -1:
    case("round", lambda x: paddle.round(x, decimals), f32(N, 9, lo=-30, hi=30))
case("round", lambda x: paddle.round(x, -1), i32(N, 9, lo=-30, hi=30))
case("rint", lambda x: paddle._C_ops.rint(x), make_special_values())

for eps in None, 0.2:
    case("logit", lambda x: paddle.logit(x, eps), make_special_values(max_magnitude=3))
case("logit", lambda x: paddle.logit(x, 0.1), f64(N, 9, lo=0, hi=1), edit=set_attributes("logit", eps=1e-3))
