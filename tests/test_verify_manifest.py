"""Manifests, and the inputs that are generated from them."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from paths import ROOT
from pir_verify.common import BadInputError
from pir_verify.inputs import InputType, make_feed
from pir_verify.manifest import OPTIONAL_MODEL_KEYS, read_manifest
from pir_verify.model import read_json
from pir_verify.outputs import Detections, Rules

DETECTOR = {"im_shape": ("float32", [-1, 2]), "image": ("float32", [-1, 3, -1, -1]), "ids": ("int64", [-1, -1])}


def read_model(**fields):
    return read_manifest({"models": [{"name": "m", "model_dir": "d"} | fields]}, Path("in/list.json"), Rules())[0]


def generate_feed(sample, input_kind=None, index=0, inputs=DETECTOR, **options):
    types = {name: InputType(dtype, tuple(dims), tuple(dims)) for name, (dtype, dims) in inputs.items()}
    return make_feed(types, read_model(sample_inputs=sample).samples[0], input_kind, index, seed=0, **options)


def test_defaults_and_paths():
    entry = read_model(sample_inputs=["a.npz", "/b.npz"], hf_repo="a user-defined field", input_kind=None)
    assert (entry.path, entry.opsets, entry.rules) == (Path("in/d"), (17,), Rules())
    assert entry.samples == (Path("in/a.npz"), Path("/b.npz"))


def test_row_options_apply_without_a_mode():
    rules = read_model(compare_config={"min_matched": 1, "exact_columns": [6]}).rules
    assert rules.inferred_detection_defaults == Detections(exact_columns=(0, 6), min_matched=1)


def test_tolerances_and_rows():
    config = {"mode": "instance_row_match", "reorder_outputs": [0, 2], "exact_columns": [0], "round_decimals": 6}
    config["per_output"] = {"0": {"permutation_columns": [6]}, "2": {"rtol": 0.5, "int_tolerance": {"max_abs": 1}}}
    rules = read_model(diff_tolerance={"atol": 0.005}, compare_config=config).rules
    assert rules.detections == Detections(0, (2,), (0,))
    assert rules.get_output_rule(0).order_columns == (6,)
    assert (rules.tolerance.rtol, rules.tolerance.atol, rules.tolerance.atol_fraction) == (1e-3, 0.005, 0)
    assert (
        rules.get_output_rule(2).tolerance.rtol,
        rules.get_output_rule(2).tolerance.atol,
        rules.get_output_rule(2).tolerance.max_abs,
    ) == (0.5, 0.005, 1)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"name": 3}, "list.json: models[0].name must be a non-empty string"),
        ({"model_dir": None}, "model m: model_dir is missing"),
        ({"default_opsets": 17}, "model m: default_opsets must be a list"),
        ({"default_opsets": []}, "at least one opset"),
        ({"default_opsets": [True]}, "model m: default_opsets[0] must be a number"),
        ({"diff_tolerance": {"rtol": "0.1"}}, "model m: diff_tolerance.rtol must be a number"),
        ({"diff_tolerance": {"rtol": float("nan")}}, "model m: diff_tolerance.rtol must be a number"),
        ({"diff_tolerance": {"tol": 1}}, "model m: diff_tolerance.tol is unknown"),
        ({"sample_inputs": {"x": {"dtype": "float32"}}}, "sample_inputs.x must be an object with a value or a shape"),
        ({"sample_inputs": {"x": {"shape": [1.5]}}}, "sample_inputs.x.shape[0] must be an integer"),
        ({"sample_inputs": {"x": {"shape": [1], "mode": "rand"}}}, "x.mode must be one of: randn, zeros, ones"),
        ({"sample_inputs": {"x": {"shape": [1], "range": [2, 1]}}}, "x.range must be [minimum, maximum]"),
        ({"sample_inputs": {"x": {"value": [[1], [1, 2]]}}}, "x.value must be a number, or lists"),
        ({"sample_inputs": ["a", "b"], "semantic_baseline": "c"}, "must be one set of inputs"),
        ({"compare_config": {"per_output": {"boxes": {}}}}, "per_output must be an object whose keys"),
    ],
)
def test_invalid_field_is_named_in_the_message(fields, message):
    with pytest.raises(BadInputError, match=re.escape(message)):
        read_model(**fields)


@pytest.mark.parametrize("key", OPTIONAL_MODEL_KEYS)
def test_every_single_typo_is_an_error(key):
    typos = {key.upper(), key.replace("_", "-"), key.title().replace("_", ""), key + "s", f" {key}"}
    for i in range(len(key) - 1):
        typos |= {key[:i] + key[i + 1 :], key[:i] + "x" + key[i + 1 :], key[:i] + key[i + 1] + key[i] + key[i + 2 :]}
    for typo in typos - {key}:
        assert f"{typo} is unknown; write {key}," in read_model(**{typo: {}}).manifest_error


def test_misplaced_key_is_an_error():
    assert "rtol has no effect here; move it into diff_tolerance" in read_model(rtol=1e-6).manifest_error
    content = {"diff_tolerance": {"rtol": 0}, "models": [{"name": "m", "model_dir": "d"}]}
    assert "move it into each model" in read_manifest(content, Path("m.json"), Rules())[0].manifest_error


def test_user_defined_fields_are_accepted():
    keys = ["hf_repo", "model_url", "input_size", "input_name", "input_shape", "sample_outputs", "sample_images"]
    keys += ["semantic_baseline_url", "_diff_tolerance", "default_options", "compare_notes", "mode", ""]
    assert [key for key in keys if read_model(**{key: 1}).manifest_error] == []
    assert read_model(input_kind="det", input_kinds=["det", "rec"]).manifest_error is None


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_manifest_with_byte_order_mark_and_crlf(tmp_path, encoding):
    content = {"models": [{"name": "识别", "model_dir": "a b"}]}
    (tmp_path / "m").write_text(json.dumps(content, indent=2, ensure_ascii=False), encoding, newline="\r\n")
    assert read_json(tmp_path / "m") == content


def test_the_example_in_the_manual():
    text = (ROOT / "share/man/pir-manifest.5").read_text().partition(".Bd -literal")[2].partition(".Ed")[0]
    assert [len(entry.samples) for entry in read_manifest(json.loads(text), Path("m.json"), Rules())] == [0, 2, 1]


def test_auxiliary_inputs_are_valid_and_not_constant():
    inputs = DETECTOR | {"scale_factor": ("float32", [-1, 2]), "attention_mask": ("int64", [-1, -1])}
    arrays = generate_feed({"image": {"shape": [3, 3, 800, 800]}}, inputs=inputs)
    assert len(np.unique(arrays["scale_factor"])) == 6 and (arrays["scale_factor"] > 1).all()
    assert (arrays["im_shape"][:, 0] != arrays["im_shape"][:, 1]).all()
    assert ((arrays["im_shape"] >= 600) & (arrays["im_shape"] <= 800)).all()
    mask = arrays["attention_mask"]
    assert mask[:, 0].all() and not mask[:, -1].any() and (np.diff(mask) <= 0).all()

    arrays = generate_feed({"image": {"shape": [1, 3, 40, 50]}}, inputs=inputs, has_baseline=True)
    assert arrays["im_shape"].tolist() == [[40, 50]]
    assert (arrays["scale_factor"] == 1).all() and arrays["attention_mask"].all()


def test_dims_with_one_name_are_equal():
    inputs = {"x": ("float32", ["n", 3, "side", "side"]), "y": ("float32", [2, "side"])}
    assert [array.shape for array in generate_feed({}, index=1, inputs=inputs).values()] == [(3, 3, 256, 256), (2, 256)]
    assert generate_feed({"y": {"shape": [2, 5]}}, inputs=inputs)["x"].shape == (1, 3, 5, 5)
    with pytest.raises(BadInputError, match=re.escape("the model takes float32[n,3,side,side]")):
        generate_feed({"x": {"shape": [1, 3, 8, 9]}}, inputs=inputs)


def test_generated_inputs_match_the_image():
    assert generate_feed({}, "rec", index=1)["image"].shape == (3, 3, 48, 384)
    inputs = generate_feed({"image": {"shape": [2, 3, 40, 50], "mode": "zeros"}})
    assert ((inputs["im_shape"] <= [[40, 50]] * 2) & (inputs["im_shape"] >= [30, 37])).all()
    assert len(inputs["ids"]) == 2
    assert not inputs["image"].any()


def test_values_ranges_and_files(tmp_path):
    inputs = generate_feed({"ids": {"shape": [1, 99], "range": [5, 7]}, "im_shape": {"value": [[8, 9]]}})
    assert set(inputs["ids"][0]) == {5, 6, 7}
    assert (inputs["im_shape"].dtype, inputs["im_shape"].tolist()) == (np.float32, [[8, 9]])
    np.savez(tmp_path / "set.npz", **inputs)
    assert all(map(np.array_equal, generate_feed(str(tmp_path / "set.npz")).values(), inputs.values()))


@pytest.mark.parametrize(
    ("sample", "message"),
    [
        ({"img": {"shape": [1]}}, "no input img; it has: im_shape, image, ids"),
        ({"image": {"shape": [1, 4, 8, 8]}}, "image is float32[1,4,8,8], but the model takes float32[-1,3,-1,-1]"),
        ({"ids": {"value": [[1]], "dtype": "int32"}}, "ids is int32[1,1], but the model takes int64"),
        ({"image": {"shape": [1, 3, 10**6, 10**6]}}, "too large"),
        (__file__, "not an .npz"),
    ],
)
def test_inputs_that_do_not_match_the_model_are_refused(sample, message):
    with pytest.raises(BadInputError, match=re.escape(message)):
        generate_feed(sample)
