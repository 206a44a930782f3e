"""Finds or exports the models, and gives them seeded weights."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from paths import SHARED
from pir_verify.cache import compute_digest, create_directory_atomically, get_cache_directory
from pir_verify.inputs import InputSpec, is_auxiliary_input, read_sample
from pir_verify.isolation import Crash, run_in_subprocess
from pir_verify.model import Model
from pir_verify.reference import get_paddle_version

SEED_SCRIPT = SHARED / "tools/seed_weights.py"
STAMP_FILE_NAME = "seeded-from"

ARCHITECTURES = [
    "LeNet", "alexnet", "densenet121", "googlenet", "inception_v3", "mobilenet_v1", "mobilenet_v2",
    "mobilenet_v3_large", "mobilenet_v3_small", "resnet18", "resnet50", "resnext50_32x4d", "shufflenet_v2_swish",
    "shufflenet_v2_x0_25", "squeezenet1_0", "squeezenet1_1", "vgg11", "wide_resnet50_2",
]  # fmt: skip
ARCHITECTURE_VARIANTS = [
    "densenet161", "densenet169", "densenet201", "densenet264", "resnet34", "resnet101", "resnet152",
    "resnext50_64x4d", "resnext101_32x4d", "resnext101_64x4d", "resnext152_32x4d", "resnext152_64x4d",
    "shufflenet_v2_x0_33", "shufflenet_v2_x0_5", "shufflenet_v2_x1_0", "shufflenet_v2_x1_5", "shufflenet_v2_x2_0",
    "vgg13", "vgg16", "vgg19", "wide_resnet101_2",
]  # fmt: skip
IMAGE_SHAPES = {"LeNet": [1, 28, 28], "inception_v3": [3, 299, 299]}


def get_groups() -> dict[str, list[str]]:
    shared_groups = {
        group: sorted(path.parent.name for path in SHARED.glob(f"{group}/*/inference.json"))
        for group in ("models", "zoo")
    }
    return shared_groups | {"vision": ARCHITECTURES, "vision-all": ARCHITECTURES + ARCHITECTURE_VARIANTS}


def get_group(name: str) -> str:
    return next((group for group in ("models", "zoo") if (SHARED / group / name).is_dir()), "vision")


def _export_vision_model(name, directory):
    """Keeps only the program: with their initial weights, deep networks give the same output for every input."""
    import paddle

    network = getattr(paddle.vision.models, name)()
    network.eval()
    image = paddle.static.InputSpec([None, *IMAGE_SHAPES.get(name, [3, 224, 224])], "float32", "x")
    paddle.jit.save(network, str(directory / "inference"), input_spec=[image])
    (directory / "inference.pdiparams").unlink()


def _seed_weights(name, output_directory):
    with tempfile.TemporaryDirectory() as temporary_directory:
        source = SHARED / get_group(name) / name
        if get_group(name) == "vision":
            source = Path(temporary_directory)
            if isinstance(crash := run_in_subprocess(lambda: _export_vision_model(name, source)), Crash):
                raise RuntimeError(f"Paddle can't export {name}: {crash}")
        process = subprocess.run(
            [sys.executable, SEED_SCRIPT, source, output_directory], capture_output=True, text=True, check=False
        )
        if process.returncode:
            raise RuntimeError(f"seeding failed: {process.stderr[-1000:]}")


def compute_source_digest(name):
    """Returns a digest of all the files from which the seeded directory is generated."""
    files = sorted((SHARED / get_group(name) / name).glob("*"))
    return compute_digest(SEED_SCRIPT.read_bytes(), *map(Path.read_bytes, files), "" if files else get_paddle_version())


def get_seeded_model(name: str) -> Model:
    directory = get_cache_directory("seeded") / get_group(name) / name
    stamp = directory / STAMP_FILE_NAME
    if not stamp.exists() or stamp.read_text() != compute_source_digest(name):
        with create_directory_atomically(directory) as temporary_directory:
            _seed_weights(name, temporary_directory)
            (temporary_directory / STAMP_FILE_NAME).write_text(compute_source_digest(name))
            shutil.rmtree(directory, ignore_errors=True)
    # The seeded scale factors and masks are all ones, which would mask a wrong op, so the second set generates its own.
    second_sample = {
        input_name: InputSpec(shape=spec.value.shape) if is_auxiliary_input(input_name) else spec
        for input_name, spec in read_sample(directory / "input1.npz").items()
    }
    return Model(name, directory, samples=(directory / "input0.npz", second_sample))
