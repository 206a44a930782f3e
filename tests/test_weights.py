"""How onnx-assemble copies the weights and side files that a stream references."""

import io
import os
import signal
import subprocess
import tarfile

import numpy as np
import onnx
import pytest
from onnx import TensorProto, numpy_helper

from node_streams import (
    assemble_records,
    encode_stream,
    encode_tensor_header,
    get_program_output,
    get_refusal_message,
    make_constant,
    make_file_record,
    make_input,
    make_node,
    make_output,
    make_record,
    make_weight,
    run_model,
    write_weights,
)
from paths import BIN, EXAMPLE

RNG = np.random.default_rng(1)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "m.pdiparams"


def make_weight_records(path, *arrays):
    """Writes `arrays` to `path`, and returns the records of a model that outputs them."""
    records = []
    for index, (array, offset) in enumerate(zip(arrays, write_weights(path, *arrays), strict=True)):
        dtype = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
        records += [make_weight(f"w{index}", array.shape, dtype, offset), make_output(f"w{index}", array.shape, dtype)]
    return [make_file_record(path), *records]


def generate_floats(*dims):
    return RNG.standard_normal(dims, np.float32)


def assert_arrays_identical(actual, expected):
    assert [(a.dtype, a.shape, a.tobytes()) for a in actual] == [(e.dtype, e.shape, e.tobytes()) for e in expected]


def test_weights_of_any_size_are_copied_unchanged(path):
    arrays = [
        np.arange(3, dtype=np.uint8),
        generate_floats(0, 4),
        generate_floats(700, 1001),
        np.arange(70001),
        generate_floats(1),
    ]
    assert_arrays_identical(run_model(assemble_records(*make_weight_records(path, *arrays))), arrays)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("scale_dims", [None, (1, 1, 1), (37, 1, 1), (1, 91, 1), (1, 1, 103)])
def test_weight_transform_scales_along_an_axis_and_rounds(path, dtype, scale_dims):
    array, transform = generate_floats(37, 91, 103), {"stored_dims": [37, 91, 103], "stored_dtype": TensorProto.FLOAT}
    array[0, 0, :4] = array[-1, -1, -4:] = [1e5, -np.inf, 1e-7, 2049]
    write_weights(path, array)
    if scale_dims:
        scale = generate_floats(*scale_dims)
        run_length = int(np.prod(array.shape[np.argmax(scale_dims) + 1 :]))
        transform |= {"scale": numpy_helper.from_array(scale), "scale_run": run_length}
        array = array * scale
    onnx_dtype = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    flat = [array.size]
    model = assemble_records(
        make_file_record(path), make_weight("w", flat, onnx_dtype, **transform), make_output("w", flat, onnx_dtype)
    )
    with np.errstate(over="ignore"):
        assert_arrays_identical(run_model(model), [array.astype(dtype).ravel()])


BAD_REFERENCES = {
    "is float32[4], but weight": make_weight("w", [5]),
    "' is int64[4]": make_weight("w", [4], TensorProto.INT64),
    "byte 9 is not the start of a tensor record": make_weight("w", [4], offset=9),
    "byte -1 is not the start of a tensor record": make_weight("w", [4], offset=-1),
    "float32[400] can't be computed from a tensor of type float32[4]": make_weight("w", [400], stored_dims=[4]),
    "in runs of 0": make_weight("w", [4], scale=numpy_helper.from_array(generate_floats(2)), scale_run=0),
    "pir-flatten --weights": make_record("Weight", [], ["w"], dtype=TensorProto.FLOAT, dims=[4]),
}


@pytest.mark.parametrize("message", BAD_REFERENCES)
def test_a_reference_must_agree_with_its_file(path, message):
    write_weights(path, generate_floats(4))
    nodes = encode_stream(make_file_record(path), BAD_REFERENCES[message], make_output("w"))
    assert message in get_refusal_message("onnx-assemble", stdin=nodes)


def test_file_without_tensor_records_is_not_copied(path):
    path.write_text("private " * 100)
    nodes = encode_stream(make_file_record(path), make_weight("w", [64], TensorProto.UINT8), make_output("w"))
    assert "not the start of a tensor record" in get_refusal_message("onnx-assemble", stdin=nodes)


def test_tar_includes_only_files_with_side_file_names(path):
    path.write_text("private")
    nodes = encode_stream(
        make_file_record(path), make_record("SideFile", file=1), make_constant("c", 1), make_output("c")
    )
    assert "not a side file" in get_refusal_message("onnx-assemble", "--tar", stdin=nodes)


def test_side_file_must_be_in_the_directory_of_the_weights_or_a_program(tmp_path):
    side_path = tmp_path / "service/deploy.yaml"
    side_path.parent.mkdir()
    side_path.write_text("password: private")

    def make_stream_with_weights(path):
        return encode_stream(
            make_file_record(side_path, 9),
            make_record("SideFile", file=9),
            *make_weight_records(path, generate_floats(3)),
        )

    distant_stream = make_stream_with_weights(tmp_path / "weights")
    assert "beside neither" in get_refusal_message("onnx-assemble", "--tar", stdin=distant_stream)
    assert b"private" in get_program_output(
        "onnx-assemble", "--tar", stdin=make_stream_with_weights(side_path.with_name("weights"))
    )
    side_path.with_name("model.json").write_bytes(EXAMPLE.read_bytes())
    assert b"private" in get_program_output("onnx-assemble", "--tar", stdin=distant_stream)


def test_weights_in_several_files_are_rebound_by_their_directory(tmp_path):
    arrays, records, old = [generate_floats(3), generate_floats(3)], [], tmp_path / "old"
    old.mkdir()
    for file_id, (name, array) in enumerate(zip("ab", arrays, strict=True), 1):
        write_weights(old / name, array)
        records += [make_file_record(old / name, file_id), make_weight(name, [3], file=file_id), make_output(name, [3])]
    new = old.rename(tmp_path / "new")
    assert "takes their directory" in get_refusal_message(
        "onnx-assemble", "--weights", new / "a", stdin=encode_stream(*records)
    )
    model = get_program_output("onnx-assemble", "--weights", new, stdin=encode_stream(*records))
    assert_arrays_identical(run_model(onnx.load_from_string(model)), arrays)


def test_fingerprint_covers_every_chunk_of_a_large_weight(path):
    array = generate_floats(100, 1000)
    write_weights(path, array)
    records = [make_input("x", [1, 100]), make_weight("w", array.shape), make_node("MatMul", ["x", "w"], ["y"])]
    nodes = get_program_output(
        "onnx-half", stdin=encode_stream(make_file_record(path), *records, make_output("y", [1, 1000]))
    )
    write_weights(path, array)
    assert get_program_output("onnx-assemble", "--weights", path, stdin=nodes)
    for index in 0, 50_000, 99_999:
        retrained = array.copy()
        retrained.flat[index] = 1e6
        write_weights(path, retrained)
        assert "different checkpoint" in get_refusal_message("onnx-assemble", "--weights", path, stdin=nodes)


@pytest.mark.parametrize(
    ("checksums", "message"),
    [
        ([0, 4], "not a multiple of 3"),
        ([-1, 4, 0], "different checkpoint"),
        ([8, 2**63 - 1, 0], "different checkpoint"),
    ],
)
def test_invalid_checksums_are_refused(path, checksums, message):
    file, *records = make_weight_records(path, generate_floats(4))
    file.attribute.append(onnx.helper.make_attribute("checksums", checksums))
    assert message in get_refusal_message("onnx-assemble", stdin=encode_stream(file, *records))


def test_external_data_is_page_aligned_and_the_same_in_a_tar(path, tmp_path):
    arrays, inline = [generate_floats(300), generate_floats(5), generate_floats(100, 1000)], generate_floats(999)
    nodes = encode_stream(*make_weight_records(path, *arrays), make_constant("c", inline), make_output("c", [999]))
    model = tmp_path / "inference.onnx"
    get_program_output("onnx-assemble", "--external-data", "-o", model, stdin=nodes)
    onnx.checker.check_model(model, full_check=True)
    assert_arrays_identical(run_model(model), [*arrays, inline])

    tensors = onnx.load(model, load_external_data=False).graph.initializer
    offsets = [entry.value for tensor in tensors for entry in tensor.external_data if entry.key == "offset"]
    assert offsets == ["0", "4096", str(4096 * 99)]
    with tarfile.open(
        fileobj=io.BytesIO(get_program_output("onnx-assemble", "--external-data", "--tar", stdin=nodes))
    ) as tar:
        members = {member.name: tar.extractfile(member).read() for member in tar}
    assert members == {name: (tmp_path / name).read_bytes() for name in ["inference.onnx", "inference.onnx.data"]}


def start_copying(path, *arguments):
    """Starts onnx-assemble, which blocks on a full pipe in the middle of a weight."""
    nodes = path.with_name("nodes")
    nodes.write_bytes(encode_stream(*make_weight_records(path, generate_floats(1 << 20))))
    complete_output = get_program_output("onnx-assemble", *arguments, nodes)
    process = subprocess.Popen([BIN / "onnx-assemble", *arguments, nodes], stdout=-1, stderr=-1, bufsize=0)
    assert process.stdout.read(1)
    return process, len(complete_output) - 1


@pytest.mark.parametrize("arguments", [[], ["--tar"]])
@pytest.mark.parametrize("change", [lambda path: os.utime(path, ns=(1, 1)), lambda path: os.truncate(path, 100)])
def test_weights_that_change_during_the_copy_leave_the_output_incomplete(path, change, arguments):
    process, remaining_size = start_copying(path, *arguments)
    change(path)
    written, message = process.communicate()
    assert (process.returncode, len(written) < remaining_size, b"convert again" in message) == (1, True, True)


def test_closed_pipe_gives_no_message(path):
    process, _ = start_copying(path)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", -signal.SIGPIPE)


def test_write_error_during_the_copy_is_reported_and_empties_the_output(path):
    nodes = encode_stream(*make_weight_records(path, generate_floats(1 << 20)))
    with path.with_name("out").open("wb") as output:
        command = ["prlimit", f"--fsize={1 << 20}", BIN / "onnx-assemble"]
        process = subprocess.run(command, input=nodes, stdout=output, stderr=subprocess.PIPE, check=False)
    assert (process.returncode, b"too large" in process.stderr, path.with_name("out").stat().st_size) == (1, True, 0)


def test_a_signal_during_the_copy_leaves_a_redirected_output_empty(path):
    count, nodes, target = 1 << 28, path.with_name("nodes"), path.with_name("out")
    header_size = path.write_bytes(encode_tensor_header("float32", [count]))
    os.truncate(path, header_size + 4 * count)
    nodes.write_bytes(encode_stream(make_file_record(path), make_weight("w", [count]), make_output("w", [count])))
    with target.open("wb") as output, subprocess.Popen([BIN / "onnx-assemble", nodes], stdout=output) as process:
        while not target.stat().st_size and process.poll() is None:
            pass
        process.terminate()
    assert (process.returncode, target.stat().st_size) == (-signal.SIGTERM, 0)
