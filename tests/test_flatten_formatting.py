"""pir-flatten gives the same stream for any whitespace and key order in a program's JSON."""

import json
import random
import subprocess

import pytest

from paddle_programs import make_op, make_parameter, make_program, make_region, make_result
from paths import BIN

STRINGS = ["a", "{", "}", "}}", "{{", "{}", 'x{"AT":{', '"TT":{', "\\", "x{", "TT", "é" * 200]


def run_flatten(text):
    return subprocess.run([BIN / "pir-flatten"], input=text.encode(), capture_output=True, check=False)


def format_compact(tree):
    return json.dumps(tree, separators=(",", ":"))


def shuffle_keys(tree, rng):
    if isinstance(tree, dict):
        return {key: shuffle_keys(tree[key], rng) for key in rng.sample(list(tree), len(tree))}
    return [shuffle_keys(item, rng) for item in tree] if isinstance(tree, list) else tree


def generate_region(rng, depth):
    region = make_region(generate_ops(rng, rng.randrange(3), depth + 1))
    if rng.random() < 0.3:
        return rng.choice([{"blocks": []}, {"blocks": [{"ops": region["blocks"][0]["ops"]}]}])
    # This region starts like an attribute, and is as short as one.
    return {"AT": 0, **make_region([{"#": "2.yield"}])} if rng.random() < 0.3 else region


def generate_ops(rng, count, depth=0):
    ops = []
    for _ in range(count):
        attributes = {rng.choice(STRINGS): ("0.a_str", rng.choice(STRINGS)) for _ in range(rng.randrange(3))}
        op = make_op("if", [1], make_result(rng.randrange(9), "f32", [rng.randrange(3), 7]), **attributes)
        op["OA"] = [rng.choice(STRINGS), {"AT": [rng.choice(STRINGS)]}]
        if depth < 3 and rng.random() < 0.3:
            op["regions"] = [generate_region(rng, depth) for _ in range(rng.randrange(4))]
        ops.append(op)
    return ops


def count_ops(tree):
    if isinstance(tree, list):
        return sum(map(count_ops, tree))
    return len(tree.get("ops", [])) + count_ops([*tree.get("ops", []), *tree.get("regions", tree.get("blocks", []))])


@pytest.mark.parametrize("seed", range(20))
def test_every_formatting_gives_the_same_stream(seed):
    rng = random.Random(seed)
    tree = make_program(generate_ops(rng, 300))
    expected = run_flatten(json.dumps(shuffle_keys(tree, rng), indent=1)).stdout
    assert expected.count(b'\n{"op":') == count_ops(tree["program"])
    for text in format_compact(tree), json.dumps(tree), format_compact(shuffle_keys(tree, rng)):
        assert run_flatten(text).stdout == expected


def test_repeated_attribute_inside_an_unterminated_string_is_invalid_json():
    relu = make_op("relu", [], make_result(1, "f32", []), alpha=("0.a_i32", 1))
    head, separator, tail = format_compact(make_program([relu] * 5)).rpartition('{"AT"')
    process = run_flatten(f'{head}"x{separator}{tail}')
    assert process.returncode == 1
    assert b"this is not valid JSON" in process.stderr


@pytest.mark.parametrize("key", ["I", "regions", "blocks", "args", "ops"])
def test_last_value_of_a_repeated_key_is_used(key):
    loop = make_op("while", [], make_result(1, "f32", [])) | {"regions": [make_region([{"#": "2.yield"}])]}
    region = loop["regions"][0]
    {"I": loop, "regions": loop, "blocks": region}.get(key, region["blocks"][0])["placeholder"] = []
    text = format_compact(make_program([loop])).replace("placeholder", key)
    actual, expected = run_flatten(text), run_flatten(format_compact(json.loads(text)))
    assert (actual.returncode, actual.stdout) == (0, expected.stdout)


@pytest.mark.parametrize("non_object", [[1], 1, "text", None])
def test_block_that_is_not_an_object_is_empty(non_object):
    def flatten_branch(first):
        branch = make_op("if", [], make_result(1, "f32", [])) | {
            "regions": [{"blocks": [first]}, make_region([{"#": "2.yield"}])]
        }
        return run_flatten(format_compact(make_program([branch])))

    assert flatten_branch(non_object).returncode == 0
    assert flatten_branch(non_object).stdout == flatten_branch({}).stdout


@pytest.mark.parametrize("regions", [5, [make_region([{"#": "2.yield"}])]])
def test_a_parameter_has_no_bodies(regions):
    weight = make_parameter("w", 1, [2])
    assert (
        run_flatten(format_compact(make_program([weight | {"regions": regions}]))).stdout
        == run_flatten(format_compact(make_program([weight]))).stdout
    )
