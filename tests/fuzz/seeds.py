"""Generates the fuzzers' seeds from the example, and from the smallest op cases that cover every op and option."""

import io
import json
import shutil
import subprocess
import tarfile
import zipfile

from harness.case import import_family, list_families, load_cached_family
from paths import BIN, EXAMPLE, ROOT
from pir_verify.cache import get_cache_directory

SEED_DIRECTORY = get_cache_directory("fuzz") / "seeds"
MAX_SEED_BYTES = 24_000
COMPLETE_FAMILIES = "control", "fusion", "mutation"
CONFIGURATIONS = [
    "Global:\n  model_name: tiny\nPreProcess:\n  transform_ops:\n  - Resize: &size {shape: [3, 48], keep: true}\n"
    "  - Pad: *size\n  - Scale: [1.5e-3, .inf, ~, 0x10, 'a']\nPostProcess:\n  character_dict:\n  - ' '\n  - 字\n",
    'Preprocess:\n- type: Normalize\n  mean: !!python/tuple [0.5, -1]\nlabel_list: [cat, "d\\tog"]\n',
    "Deploy:\n  transforms:\n  - {type: Resize}\nPostProcess:\n  Topk: {label_list: [a]}\n  character_dict: {a: 1}\n",
]
MANIFEST = {
    "models": [{"name": "tiny", "model_dir": "tiny"}, {"name": "other", "model_dir": "/nowhere"}],
    "subgraph_targets": [{"id": "head", "label": "The head", "match": "Head"}, {"id": "stem", "match": "/Stem/"}],
}


def run_stage(name, *arguments, data=None):
    """Returns the program's output. Partial output after a refusal is a useful seed too."""
    return subprocess.run([BIN / name, *map(str, arguments)], input=data, capture_output=True).stdout


def save_seed(target, name, data):
    if len(data) <= MAX_SEED_BYTES:
        (SEED_DIRECTORY / target / name).write_bytes(data)


def list_features(node):
    """Yields each op name, and each op name with the value of each boolean or string attribute."""
    if isinstance(node, dict):
        if "I" in node:
            yield node["#"]
            for attribute in node.get("A", []):
                if attribute["AT"]["#"] in ("0.a_bool", "0.a_str") and attribute["N"] not in ("struct_name", "name"):
                    yield node["#"], attribute["N"], attribute["AT"]["D"]
        node = [node[key] for key in ("program", "regions", "blocks", "ops") if key in node]
    for child in node:
        yield from list_features(child)


def select_model_directories():
    yield EXAMPLE.parent
    for family in list_families():
        cases = load_cached_family(family, 0, 5) or import_family(family, 0, 5)
        programs = [case.directory / "inference.json" for case in cases if case.directory.exists()]
        seen = set()
        for program in sorted(programs, key=lambda path: path.stat().st_size):
            covered = set(list_features(json.loads(program.read_bytes())))
            if family in COMPLETE_FAMILIES or covered - seen:
                yield program.parent
            seen |= covered


def save_model(index, directory):
    ops = run_stage("pir-flatten", directory)
    nodes = run_stage("pir2onnx-nodes", "--raise-opset", "--opset", (10, 13, 17, 23)[index % 4], data=ops)
    save_seed("ops", directory.name, ops)
    save_seed("nodes", directory.name, nodes)
    if index % 4 == 0:
        save_seed("program", directory.name, (directory / "inference.json").read_bytes())
        save_seed("onnx", directory.name, run_stage("onnx-assemble", data=nodes) if index % 8 else nodes)


def save_archives():
    members = {f"tiny/{path.name}": path.read_bytes() for path in sorted(EXAMPLE.parent.glob("inference.*"))}
    members["tiny/inference.yml"] = CONFIGURATIONS[1].encode()
    for compression in "", "gz", "xz":
        with tarfile.open(SEED_DIRECTORY / "weights" / f"tar{compression}", f"w:{compression}") as archive:
            for name, data in members.items():
                member = tarfile.TarInfo(name)
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
    for method in zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED:
        with zipfile.ZipFile(SEED_DIRECTORY / "weights" / f"zip{method}", "w") as archive:
            for name, data in members.items():
                archive.writestr(zipfile.ZipInfo(name), data, method)


def main():
    shutil.rmtree(SEED_DIRECTORY, ignore_errors=True)
    for target in "program", "weights", "ops", "nodes", "onnx", "manifest":
        (SEED_DIRECTORY / target).mkdir(parents=True)
    for index, directory in enumerate(select_model_directories()):
        save_model(index, directory)
    save_seed("ops", "loop", (ROOT / "tests/streams/loop.jsonl").read_bytes())
    save_seed("weights", "tiny", EXAMPLE.with_suffix(".pdiparams").read_bytes())
    save_archives()
    save_seed("manifest", "manifest", json.dumps(MANIFEST).encode())
    for index, text in enumerate(CONFIGURATIONS):
        save_seed("manifest", f"yaml{index}", text.encode())


if __name__ == "__main__":
    main()
