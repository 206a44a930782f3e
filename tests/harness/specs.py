"""The inputs of op cases."""

from dataclasses import dataclass, replace

import numpy as np

N = (2, 3)


def _select_for_input_set(choices, index):
    return choices[min(index, len(choices) - 1)]


@dataclass(frozen=True)
class Spec:
    dtype: str
    dims: tuple
    lo: float | None = None
    hi: float | None = None
    arrays: tuple = ()
    is_weight: bool = False

    def weight(self):
        return replace(self, is_weight=True)

    @property
    def declared_shape(self):
        return [None if isinstance(dim, tuple) else int(dim) for dim in self.dims]

    @property
    def set_count(self):
        return max([len(self.arrays)] + [len(dim) for dim in self.dims if isinstance(dim, tuple)])

    def generate_array(self, index, rng):
        if self.arrays:
            return _select_for_input_set(self.arrays, index)
        shape = [_select_for_input_set(dim, index) if isinstance(dim, tuple) else dim for dim in self.dims]
        kind = np.dtype(self.dtype).kind
        default_lo, default_hi = {"f": (-3, 3), "i": (-9, 9), "u": (0, 255), "b": (0, 1)}[kind]
        lo, hi = default_lo if self.lo is None else self.lo, default_hi if self.hi is None else self.hi
        values = rng.uniform(lo, hi, shape) if kind == "f" else rng.integers(lo, hi, shape, endpoint=True)
        return np.asarray(values, self.dtype)


@dataclass(frozen=True)
class Dtype:
    name: str

    def __call__(self, *dims, lo=None, hi=None):
        return Spec(self.name, dims, lo, hi)

    def of(self, *values, dynamic=False):
        arrays = tuple(np.array(value, self.name) for value in values)
        sizes = zip(*(array.shape for array in arrays), strict=True)
        return Spec(self.name, tuple(s if dynamic or len(set(s)) > 1 else s[0] for s in sizes), arrays=arrays)


f16, f32, f64 = map(Dtype, ["float16", "float32", "float64"])
i8, u8, i16, i32, i64, boolean = map(Dtype, ["int8", "uint8", "int16", "int32", "int64", "bool"])
