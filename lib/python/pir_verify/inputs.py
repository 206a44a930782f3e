"""The inputs of a run: read from files, described in a manifest, or generated."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .common import Array, BadInputError, Feed
from .compare import format_type


@dataclass(frozen=True)
class InputSpec:
    """One input in a manifest. A field that is None is generated."""

    dtype: str | None = None
    value: Any = None
    shape: tuple[int, ...] | None = None
    mode: str | None = None
    bounds: tuple[float, float] | None = None


@dataclass(frozen=True)
class InputType:
    dtype: str
    dims: tuple[int | str, ...]  # -1 is unknown, and dims with the same name are equal
    original_dims: tuple[int | str, ...]  # before any option


Sample = Path | dict[str, InputSpec]

# The height and width for each input_kind, used where the program's dims are dynamic.
IMAGE_SIZES = {"det": (640, 640), "rec": (48, 320), "layout": (800, 800)}
DEFAULT_IMAGE_SIZE = (256, 256)
SEQUENCE_LENGTH = 16
MAX_ELEMENTS = 2**31


def read_arrays(path: Path) -> Feed:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            return {name: np.asarray(array) for name, array in arrays.items()}
    except OSError as error:
        raise BadInputError(f"{path}: {error.strerror or error}") from error
    except Exception as error:  # zipfile, zlib and NumPy raise many types for a corrupt file.
        raise BadInputError(f"{path}: not an .npz of arrays ({error}); write it with numpy.savez") from error


def _generate_shape(dims: list[int], input_kind: str | None, index: int) -> tuple[int, ...]:
    """Input set 1 has another batch size and width. Height and width are multiples of 32, as feature pyramids need."""
    sizes = [SEQUENCE_LENGTH + 8 * index] * len(dims)
    if len(dims) == 4:
        height, width = IMAGE_SIZES.get(input_kind or "", DEFAULT_IMAGE_SIZE)
        is_channels_last = dims[-1] in (1, 3, 4)
        sizes[1:] = [height, width + 64 * index, 3] if is_channels_last else [3, height, width + 64 * index]
    sizes[:1] = [1 + 2 * index]
    return tuple(dim if dim >= 0 else size for dim, size in zip(dims, sizes, strict=False))


def _generate_noise(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """An image also gets a low-frequency pattern, since global pooling gives the same result for all white noise."""
    values = rng.standard_normal(shape)
    if len(shape) == 4:
        waves = [np.sin(np.linspace(0, rng.uniform(3, 30, shape[:2]), length, axis=-1)) for length in shape[2:]]
        values = 0.5 * values + waves[0][..., None] + waves[1][..., None, :]
    return values


def _generate_mask(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """Each row starts with at least one 1, and ends with at least one 0 if it is longer than one element."""
    if not shape:
        return np.ones(shape)
    return np.arange(shape[-1]) < rng.integers(1, max(2, shape[-1]), (*shape[:-1], 1))


def is_auxiliary_input(name: str) -> bool:
    return name in ("scale_factor", "im_shape") or "mask" in name


def _generate_auxiliary_input(
    name: str, shape: tuple[int, ...], image_shape: tuple[int, ...] | None, rng: np.random.Generator | None
) -> Array | None:
    """Generates an input that describes another. Ones or a square im_shape would mask a wrong op or swapped axes.

    Without `rng`, it describes an input that is neither resized nor padded.
    """
    if name == "im_shape":
        if not image_shape:
            return None
        fraction = rng.uniform(0.75, 1, shape) if rng else np.ones(shape)
        return np.asarray(np.ceil(fraction * image_shape[2:]))
    if not rng:
        return np.ones(shape)
    return rng.uniform(1.25, 2.5, shape) if name == "scale_factor" else _generate_mask(shape, rng)


def _generate_values(spec: InputSpec, shape: tuple[int, ...], dtype: str, rng: np.random.Generator) -> Array:
    is_float = np.dtype(dtype).kind == "f"
    if spec.bounds:
        low, high = spec.bounds
        return rng.uniform(low, high, shape) if is_float else rng.integers(int(low), int(high), shape, endpoint=True)
    if spec.mode:
        return rng.standard_normal(shape) if spec.mode == "randn" else np.full(shape, spec.mode == "ones")
    if is_float:
        return _generate_noise(shape, rng)
    # 0 and 1 are valid in any embedding table.
    return rng.integers(0, 256 if dtype == "uint8" else 2, shape)


def _get_shared_axes(dims: Sequence[int | str]) -> range:
    """Inputs usually have one batch size and, unless they are images, one sequence length."""
    return range(min(len(dims), 1 if len(dims) >= 4 else 2))


def _get_shared_dims(input_types: dict[str, InputType], shapes: dict[str, tuple[int, ...]]) -> dict[int, int]:
    """Returns, by axis, a dim that is dynamic in the program and that a sample or an option sets."""
    sizes: dict[int, int] = {}
    for name, input_type in input_types.items():
        dims = shapes.get(name, input_type.dims)
        for axis, original, size in zip(_get_shared_axes(dims), input_type.original_dims, dims, strict=False):
            if original == -1 and isinstance(size, int) and size >= 0:
                sizes.setdefault(axis, size)
    return sizes


def _resolve_shapes(
    input_types: dict[str, InputType], specs: dict[str, InputSpec], input_kind: str | None, index: int
) -> dict[str, tuple[int, ...]]:
    shapes = {name: np.shape(spec.value) if spec.shape is None else spec.shape for name, spec in specs.items()}
    shared_dims = _get_shared_dims(input_types, shapes)
    named_dims: dict[str, int] = {}
    # The given shapes come first, so that they determine the named dims.
    for name in dict.fromkeys([*shapes, *input_types]):
        dims = input_types[name].dims
        if name not in specs:
            static_dims = [dim if isinstance(dim, int) else -1 for dim in dims]
            for axis in _get_shared_axes(dims):
                static_dims[axis] = shared_dims.get(axis, -1) if static_dims[axis] < 0 else static_dims[axis]
            sizes = _generate_shape(static_dims, input_kind, index)
            shapes[name] = tuple(
                named_dims.setdefault(dim, size) if isinstance(dim, str) else size
                for dim, size in zip(dims, sizes, strict=True)
            )
        named_dims |= {dim: size for dim, size in zip(dims, shapes[name], strict=False) if isinstance(dim, str)}
        if np.prod(shapes[name], dtype=float) > MAX_ELEMENTS:
            raise BadInputError(f"input {name}: {list(shapes[name])} is too large to generate")
    return {name: shapes[name] for name in input_types}


def has_shape(array: Array, dims: Sequence[int | str], named_dims: dict[str, int]) -> bool:
    """-1 and "" are dynamic dims. A new dim name is added to `named_dims`."""
    return len(dims) == array.ndim and all(
        dim in (-1, "") or size == (dim if isinstance(dim, int) else named_dims.setdefault(dim, size))
        for dim, size in zip(dims, array.shape, strict=True)
    )


def _check_feed(feed: Feed, input_types: dict[str, InputType]) -> None:
    named_dims: dict[str, int] = {}
    for name, expected in input_types.items():
        if not has_shape(feed[name], expected.dims, named_dims) or expected.dtype != feed[name].dtype.name:
            expected_type = f"{expected.dtype}[{','.join(map(str, expected.dims))}]"
            raise BadInputError(f"input {name} is {format_type(feed[name])}, but the model takes {expected_type}")


def read_sample(path: Path) -> dict[str, InputSpec]:
    return {name: InputSpec(array.dtype.name, array) for name, array in read_arrays(path).items()}


def make_feed(
    input_types: dict[str, InputType],
    sample: Sample,
    input_kind: str | None,
    index: int,
    seed: int,
    has_baseline: bool = False,
) -> Feed:
    """Returns input set `index`, in the program's order. With a baseline, auxiliary inputs are not random."""
    sample = read_sample(sample) if isinstance(sample, Path) else sample
    if unknown := sorted(sample.keys() - input_types.keys()):
        raise BadInputError(f"the model has no input {', '.join(unknown)}; it has: {', '.join(input_types)}")
    shapes = _resolve_shapes(input_types, sample, input_kind, index)
    image_shape = next((shape for shape in shapes.values() if len(shape) == 4), None)
    rng = np.random.default_rng([seed, index])
    feed = {}
    for name, shape in shapes.items():
        spec = sample.get(name, InputSpec())
        values, dtype = spec.value, spec.dtype or input_types[name].dtype
        try:
            if values is None and is_auxiliary_input(name) and not (spec.mode or spec.bounds):
                values = _generate_auxiliary_input(name, shape, image_shape, None if has_baseline else rng)
            feed[name] = np.array(
                _generate_values(spec, shape, dtype, rng) if values is None else values, dtype, order="C"
            )
        except (ValueError, TypeError, OverflowError) as error:
            raise BadInputError(f"input {name}: {error}") from error
    _check_feed(feed, input_types)
    return feed
