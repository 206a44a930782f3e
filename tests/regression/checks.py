"""The checks, and the models to which each applies."""

import hashlib
import re
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import onnx
import yaml
from PIL import Image, ImageDraw, ImageFont

from paths import BIN
from pir_verify import runtimes
from pir_verify.compare import FLOAT16_TOLERANCE
from pir_verify.conversion import Converter
from pir_verify.inputs import read_arrays
from pir_verify.outputs import FLOAT16_RULES
from pir_verify.verification import Settings
from pir_verify.verify import MATCH, MISMATCH, Result, verify_model

from .mutations import run_mutation_test
from .shapes import find_shape_problem
from .sources import get_group

CONVERTER = Converter(BIN)
# A second run on one loaded model costs as much as the first, so only the default check does it.
SINGLE_RUN_SETTINGS = Settings(CONVERTER, run_count=1)


def check_default(model, settings):
    return verify_model(model, 17, replace(settings, run_count=2))


def check_unsimplified(model, settings):
    return verify_model(model, 17, replace(settings, converter=replace(CONVERTER, simplify=False)))


def check_opset11(model, settings):
    return verify_model(model, 11, settings)


def check_openvino(model, settings):
    return verify_model(model, 17, replace(settings, runtime="openvino"))


def _verify_with_fixed_shapes(model, settings):
    shapes = {name: list(map(str, array.shape)) for name, array in read_arrays(model.samples[0]).items()}
    settings = replace(settings, converter=replace(CONVERTER, shapes=shapes))
    return verify_model(replace(model, samples=model.samples[:1]), 17, settings)


def check_opencv(model, settings):
    return _verify_with_fixed_shapes(model, replace(settings, runtime="opencv"))


def check_fixed_shapes(model, settings):
    problem = find_shape_problem(model.path, read_arrays(model.samples[0]))
    return _make_result(model, problem) if problem else _verify_with_fixed_shapes(model, settings)


# Seeded models whose error exceeds 2% when only their weights are rounded to float16, and the rules for them.
RELAXED_DETECTION_RULES = replace(FLOAT16_RULES, range_fraction=0.05)
FLOAT16_RULE_OVERRIDES = {
    # The layers amplify the rounding: 0.5% of the map has an error above 2%, and the maximum is 8.6%.
    "PP-OCRv5_mobile_det": replace(FLOAT16_RULES, tolerance=replace(FLOAT16_TOLERANCE, atol_fraction=0.1)),
    # Their scores lie within 0.03 to 0.12 of each other, so 2% of that range is one to five ULPs of float16.
    "PP-DocLayout-S": RELAXED_DETECTION_RULES,
    "PP-DocLayoutV2": RELAXED_DETECTION_RULES,
    "PP-DocLayoutV3": RELAXED_DETECTION_RULES,
}
# Seeded models that need parts in float32 to stay within 2%.
FLOAT16_OPTIONS = {
    # The logits are scaled by 1e4 to make sampling repeatable, and overflow when the temperature is applied.
    "LaTeX_OCR_rec": ("--keep-float32", "Mul", "--keep-float32", "Softmax"),
    # Rounding the weights alone, in a float32 model, changes 5.9% of the rows. Most of that is from the first layers.
    "PP-DocLayout_plus-L": ("--keep-float32", "/StemBlock/", "--keep-float32", "/HG_Stage/"),
}


def check_float16(model, settings):
    converter = replace(CONVERTER, half=True, extra_options=FLOAT16_OPTIONS.get(model.name, ()))
    settings = replace(settings, converter=converter)
    return verify_model(replace(model, rules=FLOAT16_RULE_OVERRIDES.get(model.name, FLOAT16_RULES)), 17, settings)


def _make_result(model, problem):
    return Result(model.name, 17, "onnxruntime", MISMATCH if problem else MATCH, problem)


# The number of result-changing mutations for each model: more where a run is fast.
MUTATION_COUNTS = {
    "PP-DocLayout-S": 30,
    "PP-LCNet_x0_25_textline_ori": 30,
    "PP-OCRv5_mobile_rec": 20,
    "ernie_tiny": 30,
    "ssd_mobilenet_v1": 20,
    "patchtst": 30,
}


def check_mutations(model, _):
    report = run_mutation_test(model, read_arrays(model.samples[0]), MUTATION_COUNTS.get(model.name, 20))
    summary = ", ".join(f"{count} {outcome}" for outcome, count in report.counts.items())
    return replace(_make_result(model, "\n".join(report.failures)), message="\n".join([summary, *report.failures]))


def _compute_output_digest(pipeline, model):
    command = ["bash", "-o", "pipefail", "-c", f'PATH="$0:$PATH"; {pipeline}', BIN, model.path / "inference.json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        digest = hashlib.file_digest(process.stdout, "sha256").digest()
    return None if process.returncode else digest


def check_streams(model, _):
    """Every variant of the three-stage pipeline gives the bytes that the check `plain` runs."""
    expected = _compute_output_digest('pir2onnx --no-simplify "$1" -', model)
    for middle_stages in ("", "pir-annotate |", "jq -c . |", "pir-annotate | jq -c . |"):
        pipeline = f'pir-flatten "$1" | {middle_stages} pir2onnx-nodes | onnx-assemble'
        if not expected or _compute_output_digest(pipeline, model) != expected:
            return _make_result(model, f"fails, or gives different bytes from pir2onnx --no-simplify: {pipeline}")
    return _make_result(model, None)


def _render_text_line(text):
    """Renders black text on white, preprocessed as the model's inference.yml specifies."""
    font = ImageFont.load_default(32)
    image = Image.new("RGB", (int(font.getlength(text)) + 16, 48), "white")
    ImageDraw.Draw(image).text((8, 4), text, "black", font)
    pixels = np.asarray(image.resize((160, 80), Image.Resampling.BILINEAR)) / 255
    return ((pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).transpose(2, 0, 1).astype(np.float32)


def check_text_orientation(model, _):
    """With its trained weights, the text-line classifier distinguishes upright from rotated text."""
    lines = np.stack([_render_text_line(text) for text in ("Hello, world", "Total due: 42.50", "Paddle to ONNX")])
    with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
        CONVERTER.convert(model.path / "inference.json", Path(file.name), 17)
        [scores] = runtimes.load_model(Path(file.name))({"x": np.concatenate([lines, lines[..., ::-1, ::-1]])})
    classes = scores.argmax(axis=1).tolist()
    return _make_result(model, None if classes == [0, 0, 0, 1, 1, 1] else f"three lines, then rotated, give {classes}")


def check_rapidocr(model, _):
    """RapidOCR finds the dictionary in the recogniser, with an entry for each class."""
    from rapidocr import RapidOCR  # Slow to import, and needed only here.

    dictionary = yaml.safe_load((model.path / "inference.yml").read_bytes())["PostProcess"]["character_dict"]
    with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
        CONVERTER.convert(model.path / "inference.json", Path(file.name), 17)
        converted = onnx.load(file.name)
        if "character" not in {entry.key for entry in converted.metadata_props}:
            return _make_result(model, "has no dictionary, so RapidOCR would download one")
        engine = RapidOCR(params={"Rec.model_path": file.name, "Global.log_level": "error"})
        result = engine(np.zeros((48, 160, 3), np.uint8), use_det=False, use_cls=False)
    characters = engine.text_rec.postprocess_op.character
    classes = converted.graph.output[0].type.tensor_type.shape.dim[-1].dim_value
    if characters != ["blank", *dictionary, " "] or len(characters) != classes or result.txts is None:
        return _make_result(
            model, f"RapidOCR has {len(characters)} characters for {classes} classes, and read {result}"
        )
    return _make_result(model, None)


@dataclass(frozen=True)
class Check:
    run: Callable
    summary: str
    groups: tuple[str, ...] = ("models",)
    name_pattern: str = ""

    def applies_to(self, name):
        return get_group(name) in self.groups and re.search(self.name_pattern, name)


CHECKS = {
    "default": Check(check_default, "pir2onnx; each input set twice on one loaded model", ("models", "zoo", "vision")),
    "plain": Check(check_unsimplified, "the three stages, without onnx-simplify", ("models", "zoo")),
    "streams": Check(check_streams, "the same bytes with pir-annotate and with jq in the pipe", ("models", "zoo")),
    "opset11": Check(check_opset11, "at opset 11"),
    "openvino": Check(check_openvino, "on OpenVINO, computing in float32"),
    "fixed": Check(check_fixed_shapes, "with fixed inputs; the inferred shapes are those of Paddle's run"),
    "opencv": Check(check_opencv, "on OpenCV DNN, with fixed shapes", name_pattern="^PP-(LCNet|OCR)"),
    "half": Check(check_float16, "in float16, within 2%"),
    "rapidocr": Check(
        check_rapidocr, "RapidOCR loads a recogniser with no dictionary file", name_pattern="^PP-OCR.*_rec$"
    ),
    "mutations": Check(
        check_mutations,
        "pir-verify reports each seeded edit of the ops that changes the result",
        ("models", "zoo"),
        name_pattern=f"^({'|'.join(MUTATION_COUNTS)})$",
    ),
    "upright": Check(check_text_orientation, "a trained model on rendered text", name_pattern="textline_ori"),
}
