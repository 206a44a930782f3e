import paddle

from harness import N, case, f32, f64

for name in ["digamma", "gammaln", "lgamma", "erfinv", "i0", "i0e", "i1", "i1e"]:
    limit = 0.9999 if name == "erfinv" else 6
    case(name, lambda x: getattr(paddle, name)(x), f32(N, 20, lo=-limit, hi=limit))
    case(name, lambda x: getattr(paddle, name)(x), f64.of([-3, -1, -0.5, 0, 1e-3, 0.5, 1, 2], [30, 47, 49, 60]))
