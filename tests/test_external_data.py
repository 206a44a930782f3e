"""A model and its external data stay a consistent pair."""

import re
import shutil
import subprocess

import numpy as np
import onnx
import pytest

from node_streams import (
    encode_stream,
    get_program_output,
    get_refusal_message,
    make_constant,
    make_node,
    make_output,
    run_model,
)
from paths import BIN

EXTERNAL_LENGTH, INLINE_LENGTH = 1000, 1
# Every system call that changes a directory.
DIRECTORY_CALLS = "link,linkat,rename,renameat,renameat2,unlink,unlinkat"


@pytest.fixture
def model_path(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out/m.onnx"


def build_command(model_path, version):
    """The model subtracts an inline copy of `version` from an external one, and also returns the inline one."""
    nodes_path = model_path.parent.with_name(f"nodes{version}")
    nodes_path.write_bytes(
        encode_stream(
            make_constant("external", np.full(EXTERNAL_LENGTH, version, np.float32)),
            make_constant("inline", np.full(INLINE_LENGTH, version, np.float32)),
            make_node("Sub", ["external", "inline"], ["difference"]),
            make_output("difference", [EXTERNAL_LENGTH]),
            make_output("inline", [INLINE_LENGTH]),
        )
    )
    return [BIN / "onnx-assemble", "--external-data", "-o", model_path, nodes_path]


def assemble_version(model_path, version, *options):
    get_program_output(*build_command(model_path, version), *options)


def read_version(model_path):
    difference, version = run_model(model_path)
    assert not difference.any()
    return version.item()


def list_directory(model_path):
    return sorted(path.name for path in model_path.parent.iterdir())


def run_with_injection(model_path, version, *injections):
    """Returns the exit status, and the directory-changing system calls in their order."""
    log_path = model_path.parent.with_name("log")
    options = [f"-einject={injection}" for injection in injections]
    command = ["strace", "-qo", log_path, f"-etrace={DIRECTORY_CALLS}", *options, *build_command(model_path, version)]
    status = subprocess.run(command, stderr=subprocess.DEVNULL, check=False).returncode
    return status, re.findall(r"^(\w+)\(", log_path.read_text(), re.MULTILINE)


def reset_directory(model_path, has_old_model):
    shutil.rmtree(model_path.parent)
    model_path.parent.mkdir()
    if has_old_model:
        assemble_version(model_path, 1)


def list_injection_points(model_path, has_old_model):
    reset_directory(model_path, has_old_model)
    status, calls = run_with_injection(model_path, 2)
    assert (status, list_directory(model_path)) == (0, ["m.onnx", "m.onnx.data"])
    return [(call, calls[: index + 1].count(call)) for index, call in enumerate(calls)]


@pytest.mark.parametrize("has_old_model", [True, False])
def test_sigkill_at_any_system_call_leaves_a_consistent_pair(model_path, has_old_model):
    versions = set()
    for call, occurrence in list_injection_points(model_path, has_old_model):
        reset_directory(model_path, has_old_model)
        status, _ = run_with_injection(model_path, 2, f"{call}:signal=KILL:when={occurrence}")
        assert status != 0
        versions.add(read_version(model_path) if model_path.exists() else None)
        assemble_version(model_path, 3)
        onnx.checker.check_model(model_path, full_check=True)
        assert read_version(model_path) == 3
    assert versions == {1 if has_old_model else None, 2}


def test_an_error_at_any_system_call_leaves_a_consistent_pair(model_path):
    for call, occurrence in list_injection_points(model_path, has_old_model=True):
        reset_directory(model_path, has_old_model=True)
        status, _ = run_with_injection(model_path, 2, f"{call}:error=EIO:when={occurrence}")
        assert read_version(model_path) in ({2} if status == 0 else {1, 2})


def test_the_old_model_is_restored_if_its_data_cannot_be_replaced(model_path):
    assemble_version(model_path, 1)
    status, _ = run_with_injection(model_path, 2, "renameat2:error=EPERM:when=2", "rename,renameat:error=EPERM")
    assert (status, read_version(model_path), list_directory(model_path)) == (1, 1, ["m.onnx", "m.onnx.data"])


def test_a_filesystem_without_atomic_exchange_is_supported(model_path):
    assemble_version(model_path, 1)
    status, _ = run_with_injection(model_path, 2, "renameat2:error=EINVAL")
    assert (status, read_version(model_path), list_directory(model_path)) == (0, 2, ["m.onnx", "m.onnx.data"])


def test_a_run_waits_for_the_commit_of_another(model_path):
    """The first run is delayed between replacing the data and replacing the model."""
    data_path = model_path.with_suffix(".onnx.data")
    assemble_version(model_path, 1)
    strace = ["strace", "-qo", "/dev/null", "-einject=rename,renameat:delay_enter=500000"]
    with subprocess.Popen([*strace, *build_command(model_path, 2)]) as first:
        while first.poll() is None and np.fromfile(data_path, np.float32)[0] != 2:
            pass
        assemble_version(model_path, 3)
    assert (first.returncode, read_version(model_path)) == (0, 3)


def test_concurrent_runs_all_succeed_and_leave_a_consistent_pair(model_path):
    commands = [build_command(model_path, version) for version in range(1, 9)]
    for round_index in range(10):
        reset_directory(model_path, has_old_model=False)
        processes = [subprocess.Popen(command) for command in commands]
        assert [process.wait() for process in processes] == [0] * len(commands), round_index
        assert read_version(model_path) in range(1, 9)
        assert list_directory(model_path) == ["m.onnx", "m.onnx.data"]


@pytest.mark.parametrize(
    ("operation", "message"), [(shutil.move, "not the data of"), (shutil.copy, "also the data of")]
)
def test_the_data_of_a_renamed_or_copied_model_is_not_replaced(model_path, operation, message):
    assemble_version(model_path, 1)
    backup_path = operation(model_path, model_path.with_name("best"))
    assert message in get_refusal_message(*build_command(model_path, 2))
    assert read_version(backup_path) == 1
    assemble_version(model_path, 2, "--force")
    assert read_version(model_path) == 2


def test_an_unrelated_data_file_is_not_replaced(model_path):
    model_path.write_bytes(get_program_output("onnx-assemble", build_command(model_path, 1)[-1]))
    data_path = model_path.with_suffix(".onnx.data")
    data_path.write_text("measurements")
    assert "not the data of" in get_refusal_message(*build_command(model_path, 2))
    assert (data_path.read_text(), read_version(model_path)) == ("measurements", 1)


def test_other_models_and_symbolic_links_do_not_prevent_replacement(model_path):
    assemble_version(model_path, 1)
    assemble_version(model_path.with_name("n.onnx"), 5)
    model_path.with_name("latest.onnx").symlink_to(model_path.name)
    assemble_version(model_path, 2)
    assert (read_version(model_path), read_version(model_path.with_name("n.onnx"))) == (2, 5)
