"""Determinants, inverses and linear systems."""

import numpy as np
from paddle import _C_ops, linalg

from harness import N, case, f32, f64, property_test


def make_invertible_matrices(dtype, *shapes, seed=0):
    """Well-conditioned matrices whose pivots are off the diagonal."""
    rng = np.random.default_rng(seed)
    return dtype.of(*(rng.uniform(-1, 1, shape) + 4 * np.roll(np.eye(shape[-1]), 1, 0) for shape in shapes))


BATCH = make_invertible_matrices(f32, (2, 3, 3), (1, 4, 4))
SWAPS_AND_SINGULAR = [[0, 2], [3, 0]], [[1, 2], [2, 4]], [[0, 0], [0, 1]]
DIAGONALLY_DOMINANT = f32.of([[[4, 1, 2], [0.5, 5, -1], [1, 0.3, 6]]], [[[3, 1, 0], [-1, 2, 0.5], [0.2, 0.1, 4]]] * 2)

for spec in BATCH, f64.of(*SWAPS_AND_SINGULAR), f32.of(*SWAPS_AND_SINGULAR):
    case("det", lambda x: linalg.det(x), spec)
    case("slogdet", lambda x: _C_ops.slogdet(x), spec)
    case("slogdet_v2", lambda x: _C_ops.slogdet_v2(x), spec)
case("slogdet_v2", lambda x: _C_ops.slogdet_v2(x * 1e20), BATCH)
case("inverse", lambda x: linalg.inv(x), BATCH)
case("inverse", lambda x: linalg.inv(x), f64.of([[0, 2], [3, 1]], [[1e-20, 1], [1, 1]]))
for n in 0, 1, 6, -3:
    case(
        "matrix_power",
        lambda x: linalg.matrix_power(x, n),
        make_invertible_matrices(f32, (2, 3, 3), (2, 3, 3)),
        constant=n == 0,
    )

case("solve", lambda x, y: linalg.solve(x, y), BATCH, f32((2, 5), (3, 4), 2))
case("solve", lambda x, y: linalg.solve(x, y), BATCH, f32((3, 4)))
case("solve", lambda x, y: linalg.solve(x, y), make_invertible_matrices(f64, (2, 3, 3)), f64(2, 3))
case("solve", lambda x, y: linalg.solve(x, y), make_invertible_matrices(f32, (2, 3, 3)), f32(3, 4))
case("solve", lambda x, y: linalg.solve(x, y), make_invertible_matrices(f32, (3, 3)), f32(N, 3, 1))
case("solve", lambda x, y: linalg.solve(x, y), DIAGONALLY_DOMINANT, f32((1, 2), 3), refused="vectors or matrices")
for flags in (True, False, False), (False, False, True), (True, True, True), (False, True, False):
    case("triangular_solve", lambda x, y: linalg.triangular_solve(x, y, *flags), DIAGONALLY_DOMINANT, f32(3, N))
for upper in False, True:
    case("cholesky", lambda x: linalg.cholesky(x, upper), DIAGONALLY_DOMINANT)
    case("cholesky_solve", lambda x, y: linalg.cholesky_solve(x, y, upper), f32(1, 3, N), DIAGONALLY_DOMINANT)


@property_test
def invertible_matrices(rng):
    size, batch = rng.randint(1, 6), [rng.randint(1, 3) for _ in range(rng.randint(0, 2))]
    spec = make_invertible_matrices(rng.choice([f32, f64]), (*batch, size, size), seed=rng.randrange(1000))
    case("det inverse cholesky", lambda x: (linalg.det(x), linalg.inv(x), linalg.cholesky(x @ x.mT)), spec)
