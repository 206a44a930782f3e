"""Reads a manifest of models; see pir-manifest(5)."""

import difflib
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import numpy as np

from .common import BadInputError
from .compare import Tolerance
from .inputs import InputSpec, Sample
from .model import DEFAULT_OPSET, Model
from .outputs import Detections, OutputRule, Rules

Value = TypeVar("Value")

DTYPES = ("bool", "int8", "uint8", "int16", "int32", "int64", "float16", "float32", "float64")
ROW_MODES = ("instance_row_match", "instance_row_sort", "pairwise_order_match", "permutation_match")
# These control how p2o pairs rows. pir-verify pairs by distance over all columns, and ignores them.
PAIRING_HINTS = ("sort_columns", "match_columns", "round_decimals", "tie_group_columns", "tie_aware_outputs")
OPTIONAL_MODEL_KEYS = (
    "default_opsets", "input_kind", "sample_inputs", "diff_tolerance", "compare_config", "semantic_baseline",
)  # fmt: skip
# The parent of each key that would make the comparison stricter, and so must not be ignored in the wrong object.
PARENT_KEYS = {
    "rtol": "diff_tolerance",
    "atol": "diff_tolerance",
    "min_matched": "compare_config",
    "exact_columns": "compare_config",
    "per_output": "compare_config",
}


@dataclass(frozen=True)
class Field:
    """A JSON value with its location, for error messages. A null is equivalent to a missing field."""

    value: Any
    location: str

    def raise_expected(self, expected: str) -> NoReturn:
        raise BadInputError(f"{self.location} {'is missing; it ' if self.value is None else ''}must be {expected}")

    def __getitem__(self, key: str) -> "Field":
        return Field(self.read_object().get(key), self.location + (" " if self.location.endswith(":") else ".") + key)

    def read_optional(self, read: Callable[["Field"], Value]) -> Value | None:
        return None if self.value is None else read(self)

    def read_object(self) -> dict[str, Any]:
        return self.value or {} if isinstance(self.value, dict | None) else self.raise_expected("an object")

    def check_keys(self, *keys: str) -> None:
        for key in self.read_object().keys() - set(keys):
            raise BadInputError(f"{self[key].location} is unknown; the valid fields are: {', '.join(keys)}")

    def read_list(self) -> list["Field"]:
        if not isinstance(self.value, list):
            self.raise_expected("a list")
        return [Field(item, f"{self.location}[{index}]") for index, item in enumerate(self.value)]

    def read_string(self) -> str:
        return (
            self.value
            if isinstance(self.value, str) and self.value and "\0" not in self.value
            else self.raise_expected("a non-empty string")
        )

    def read_choice(self, *choices: str) -> str | None:
        if self.value is not None and self.value not in choices:
            self.raise_expected(f"one of: {', '.join(choices)}")
        return self.read_optional(Field.read_string)

    def read_number(self) -> float:
        number: float = self.value
        return number if type(number) in (int, float) and abs(number) < 1e300 else self.raise_expected("a number")

    def read_non_negative(self) -> float:
        return self.read_number() if self.read_number() >= 0 else self.raise_expected("at least 0")

    def read_unsigned(self) -> int:
        return int(self.read_non_negative()) if self.read_non_negative() % 1 == 0 else self.raise_expected("an integer")

    def read_unsigned_list(self) -> tuple[int, ...]:
        return () if self.value is None else tuple(item.read_unsigned() for item in self.read_list())


def _drop_none_values(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _read_bounds(field: Field) -> tuple[float, float]:
    bounds = [item.read_number() for item in field.read_list()]
    return (
        (bounds[0], bounds[1])
        if len(bounds) == 2 and bounds[0] <= bounds[1]
        else field.raise_expected("[minimum, maximum]")
    )


def _read_array(field: Field) -> Any:
    try:
        is_numeric = np.array(field.value).dtype.kind in "biuf"
    except ValueError:
        is_numeric = False
    return field.value if is_numeric else field.raise_expected("a number, or lists of numbers of equal length")


def _read_input_spec(field: Field) -> InputSpec:
    field.check_keys("dtype", "value", "shape", "mode", "range")
    value = field["value"].read_optional(_read_array)
    shape = None if value is not None else field["shape"].read_optional(Field.read_unsigned_list)
    if value is None and shape is None:
        field.raise_expected("an object with a value or a shape")
    mode = field["mode"].read_choice("randn", "zeros", "ones")
    return InputSpec(
        field["dtype"].read_choice(*DTYPES), value, shape, mode, field["range"].read_optional(_read_bounds)
    )


def _read_samples(field: Field, directory: Path) -> tuple[Sample, ...]:
    input_sets = field.read_list() if isinstance(field.value, list) else [field] if field.value is not None else []
    return tuple(
        directory / input_set.read_string()
        if isinstance(input_set.value, str)
        else {name: _read_input_spec(input_set[name]) for name in input_set.read_object()}
        for input_set in input_sets
    )


def _read_tolerance(field: Field, base: Tolerance) -> Tolerance:
    rtol, atol = (
        field["rtol"].read_optional(Field.read_non_negative),
        field["atol"].read_optional(Field.read_non_negative),
    )
    return replace(base, **_drop_none_values(rtol=rtol, atol=atol, atol_fraction=None if atol is None else 0))


def _read_output_rule(field: Field, base: Tolerance) -> OutputRule:
    field.check_keys("rtol", "atol", "int_tolerance", "ignore_columns", "permutation_columns", "pairwise_order_columns")
    field["int_tolerance"].check_keys("max_abs", "mean_abs")
    limits = {
        name: field["int_tolerance"][name].read_optional(Field.read_non_negative) for name in ("max_abs", "mean_abs")
    }
    order_columns = (
        field["permutation_columns"].read_unsigned_list() + field["pairwise_order_columns"].read_unsigned_list()
    )
    return OutputRule(
        replace(_read_tolerance(field, base), **_drop_none_values(**limits)),
        field["ignore_columns"].read_unsigned_list(),
        order_columns,
    )


def _read_detections(config: Field) -> Detections:
    output = config["key_output"].read_optional(Field.read_unsigned) or 0
    per_row_outputs = tuple(index for index in config["reorder_outputs"].read_unsigned_list() if index != output)
    min_matched = config["min_matched"].read_optional(
        lambda f: f.read_non_negative() if f.read_non_negative() <= 1 else f.raise_expected("between 0 and 1")
    )
    return Detections(output, per_row_outputs, config["exact_columns"].read_unsigned_list(), min_matched)


def _read_rules(entry: Field, base: Rules) -> Rules:
    entry["diff_tolerance"].check_keys("rtol", "atol")
    tolerance = _read_tolerance(entry["diff_tolerance"], base.tolerance)
    config = entry["compare_config"]
    config.check_keys(
        "mode", "key_output", "reorder_outputs", "exact_columns", "min_matched", "per_output", *PAIRING_HINTS
    )
    mode = config["mode"].read_choice("elementwise", *ROW_MODES)
    outputs = config["per_output"]
    if not all(key.isdecimal() for key in outputs.read_object()):
        outputs.raise_expected('an object whose keys are output indices, such as "0"')
    detections = _read_detections(config) if mode != "elementwise" else Detections()
    exact_columns = tuple(sorted({0, *detections.exact_columns}))
    return replace(
        base,
        tolerance=tolerance,
        by_output={int(key): _read_output_rule(outputs[key], tolerance) for key in outputs.read_object()},
        detections=detections if mode in ROW_MODES else None,
        infers_detections=mode is None,
        inferred_detection_defaults=Detections(exact_columns=exact_columns, min_matched=detections.min_matched),
    )


def _find_intended_key(key: str, known_keys: Iterable[str]) -> str | None:
    """Returns the known key that differs from `key` only in case, separators or a typo."""

    def normalize(text: str) -> str:
        return re.sub(r"[-_\s]", "", text.lower())

    candidates = {
        normalize(known): known for known in known_keys if abs(len(normalize(known)) - len(normalize(key))) < 2
    }
    # A leading underscore or similar is the usual way to comment a key out.
    matches = difflib.get_close_matches(normalize(key), candidates, 1, 0.85) if key.lstrip()[:1].isalpha() else []
    return candidates[matches[0]] if matches else None


def _find_key_error(manifest: Field, entry: Field) -> str | None:
    """Users may add their own keys, so a key is only an error if it looks like one that the model lacks."""
    missing_keys = [key for key in OPTIONAL_MODEL_KEYS if entry[key].value is None]
    for key in entry.read_object():
        if entry[key].value is None or key in OPTIONAL_MODEL_KEYS:
            continue
        if intended := _find_intended_key(key, missing_keys):
            return f"{entry[key].location} is unknown; write {intended}, or give your own field a different name"
        if key in PARENT_KEYS and entry[PARENT_KEYS[key]][key].value is None:
            return f"{entry[key].location} has no effect here; move it into {PARENT_KEYS[key]}"
    for key in missing_keys:
        if manifest[key].value is not None:
            return f"{manifest[key].location} has no effect beside models; move it into each model"
    return None


def _read_model(manifest: Field, entry: Field, path: Path, rules: Rules) -> Model:
    name = entry["name"].read_string()
    entry = Field(entry.value, f"{path}: model {name}:")
    opsets = entry["default_opsets"].read_optional(
        lambda field: field.read_unsigned_list() or field.raise_expected("a list of at least one opset")
    )
    samples = _read_samples(entry["sample_inputs"], path.parent)
    baseline = entry["semantic_baseline"].read_optional(lambda field: path.parent / field.read_string())
    if baseline and len(samples) > 1:
        entry["sample_inputs"].raise_expected("one set of inputs, since semantic_baseline has one set of outputs")
    return Model(
        name,
        path.parent / entry["model_dir"].read_string(),
        opsets or (DEFAULT_OPSET,),
        entry["input_kind"].read_optional(Field.read_string),
        samples,
        _read_rules(entry, rules),
        baseline,
        _find_key_error(manifest, entry),
    )


def read_manifest(content: Any, path: Path, rules: Rules) -> list[Model]:
    """`rules` are the defaults for what the manifest does not set."""
    manifest = Field(content, f"{path}:")
    entries = manifest["models"]
    models: dict[str, Model] = {}
    for entry in entries.read_list() or entries.raise_expected("a list of at least one model"):
        model = _read_model(manifest, entry, path, rules)
        if models.setdefault(model.name, model) is not model:
            raise BadInputError(f"{path}: two models are named {model.name}; rename one")
    return list(models.values())


def select_models(models: list[Model], names: list[str]) -> list[Model]:
    by_name = {model.name: model for model in models}
    if unknown := [name for name in names if name not in by_name]:
        raise BadInputError(f"no model {', '.join(unknown)}; there are: {', '.join(by_name)}")
    return [by_name[name] for name in dict.fromkeys(names)] if names else models
