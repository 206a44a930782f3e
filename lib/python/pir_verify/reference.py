"""Runs Paddle Inference, which gives the expected outputs, and caches them."""

import json
import os
import shutil
import tempfile
from contextlib import chdir, suppress
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from .cache import compute_digest, compute_file_digest, create_directory_atomically, get_cache_directory
from .common import Array, BadInputError, Feed, Json, PaddleError
from .compare import format_type
from .inputs import read_arrays
from .isolation import Crash, run_in_subprocess
from .program import get_input_ops, get_names, get_output_values, replace_outputs


def get_paddle_version() -> str:
    """Avoids importing Paddle, which takes seconds. Its GPU builds have another package name."""
    for package in ("paddlepaddle", "paddlepaddle-gpu"):
        try:
            return metadata.version(package)
        except metadata.PackageNotFoundError:
            continue
    return "none"


def _create_predictor(program: Json, weights: Path | None) -> Any:
    from paddle import inference

    # On Windows, Paddle can't open a path with non-ASCII characters, and then runs with uninitialized weights.
    # The temporary directory can have such a path too, so the files in it get relative paths.
    weights_path = str(weights.absolute()) if weights else ""
    with tempfile.TemporaryDirectory(prefix="pir-verify-") as directory, chdir(directory):
        if not weights_path.isascii():
            weights_path = shutil.copyfile(weights_path, "./inference.pdiparams")
        # Paddle writes NaN as "NaN", but reads only "NAN".
        Path("inference.json").write_text(json.dumps(program).replace('"VD": "NaN"', '"VD": "NAN"'))
        config = inference.Config("./inference.json", weights_path)
        config.disable_gpu()
        config.disable_mkldnn()  # Under oneDNN an in-place op also changes copies of its operand.
        config.disable_glog_info()
        config.switch_ir_optim(False)
        config.delete_pass("common_subexpression_elimination_pass")  # It merges outputs, and then loses one.
        return inference.create_predictor(config)


def run_paddle(program: Json, weights: Path | None, feeds: list[Feed]) -> list[list[Array]]:
    """Returns the outputs for each input set. Paddle can crash, so call this in a subprocess."""
    import paddle

    values = get_output_values(program)
    distinct_values = list(dict.fromkeys(values))  # The predictor can't fetch one value twice.
    output_sets = []
    for feed in feeds:
        # A predictor has state: in a second run, index_put starts from its last result instead of its operand.
        predictor = _create_predictor(replace_outputs(program, distinct_values), weights)
        outputs = predictor.run([paddle.to_tensor(feed[name]) for name in get_names(get_input_ops(program))])
        by_value = {value: output.numpy() for value, output in zip(distinct_values, outputs, strict=True)}
        output_sets.append([by_value[value] for value in values])
    return output_sets


def _run_paddle_with_home(
    home_directory: str, program: Json, weights: Path | None, feeds: list[Feed]
) -> list[list[Array]]:
    """`import paddle` fails unless it can create ~/.cache/paddle."""
    os.environ["HOME"] = os.environ["USERPROFILE"] = home_directory
    return run_paddle(program, weights, feeds)


def run_paddle_in_subprocess(
    program: Json, weights: Path | None, feeds: list[Feed], timeout: int = 0
) -> list[list[Array]]:
    with tempfile.TemporaryDirectory(prefix="pir-verify-") as home_directory:
        output_sets = run_in_subprocess(
            partial(_run_paddle_with_home, home_directory, program, weights, feeds), timeout
        )
    if isinstance(output_sets, Crash):
        raise PaddleError(output_sets.cause)
    return output_sets


def read_outputs(path: Path) -> list[Array]:
    arrays = read_arrays(path)
    names = [f"output_{index}" for index in range(len(arrays))]
    if not arrays or set(names) != arrays.keys():
        raise BadInputError(f"{path}: has {sorted(arrays)}; name the arrays output_0, output_1 and so on")
    return [arrays[name] for name in names]


def _read_cache_entry(directory: Path, output_count: int) -> list[Array] | None:
    """A corrupt entry is a miss, and is removed so that it can be written again."""
    if not os.path.exists(directory):
        return None
    with suppress(BadInputError):
        if len(outputs := read_outputs(directory / "outputs.npz")) == output_count:
            return outputs
    shutil.rmtree(directory, ignore_errors=True)
    return None


def _write_cache_entry(directory: Path, outputs: list[Array]) -> None:
    """A read-only or full cache only costs time in the next run."""
    outputs_by_name: dict[str, Any] = {f"output_{index}": output for index, output in enumerate(outputs)}
    with suppress(OSError), create_directory_atomically(directory) as temporary_directory:
        np.savez(temporary_directory / "outputs.npz", **outputs_by_name)


def run_paddle_cached(program: Json, weights: Path | None, feeds: list[Feed], timeout: int = 0) -> list[list[Array]]:
    """Runs Paddle only on inputs that have no cache entry for this program and these weights."""
    model_key = compute_digest(
        get_paddle_version(), json.dumps(program), compute_file_digest(weights) if weights else ""
    )
    keys = [
        compute_digest(model_key, *(compute_digest(format_type(array), array.tobytes()) for array in feed.values()))
        for feed in feeds
    ]
    cache_directory, output_count = get_cache_directory("answers"), len(get_output_values(program))
    output_sets = {key: outputs for key in keys if (outputs := _read_cache_entry(cache_directory / key, output_count))}
    if missing := {key: feed for key, feed in zip(keys, feeds, strict=True) if key not in output_sets}:
        for key, outputs in zip(
            missing, run_paddle_in_subprocess(program, weights, list(missing.values()), timeout), strict=True
        ):
            output_sets[key] = outputs
            _write_cache_entry(cache_directory / key, outputs)
    return [output_sets[key] for key in keys]
