"""Permutations and --top of tensors that are far larger than --memory."""

import os
import resource
from pathlib import Path

import numpy as np
import pytest
from model_files import Tensor, assert_same_bits, plain, random_q8, write_gguf
from program import files_here, refusal, run, with_file_limit

TRANSPOSE = ["--permute", "1,0", "--memory", "1MiB"]


@pytest.fixture
def halves():
    """Random bits, so NaNs of every form."""
    array = np.random.default_rng(0).integers(0, 2**16, (1500, 1700), np.uint16).view(np.float16)
    write_gguf("m.gguf", [plain("a", array[:3]), plain("t", array), plain("z", array[:2])])
    return b"".join(part.T.tobytes() for part in (array[:3], array, array[:2]))


def test_files_streams_and_digests_get_the_stored_bits(device, halves):
    run("copy", "m.gguf", *TRANSPOSE, "-o", "out.raw")
    assert Path("out.raw").read_bytes() == halves
    here = os.environ | {"TMPDIR": "."}
    streamed = run("copy", "m.gguf", *TRANSPOSE, "-o", "-", env=here)
    assert (streamed.stdout == halves, streamed.stderr) == (True, "")
    digests = run("copy", "m.gguf", *TRANSPOSE, "--checksum", env=here).text
    assert digests == run("copy", "m.gguf", "--permute", "1,0", "--checksum").text
    assert files_here() == ["m.gguf", "out.raw"]


@pytest.mark.parametrize("trouble", [{"env": os.environ | {"TMPDIR": "absent"}}, {"preexec_fn": with_file_limit}])
def test_a_stream_does_without_a_temporary_file(halves, trouble):
    streamed = run("copy", "m.gguf", *TRANSPOSE, "-o", "-", **trouble)
    assert (streamed.stdout == halves) is True
    assert "without a temporary file" in streamed.stderr


def test_tiles_are_encoded_as_whole_rows_are(device):
    model = write_gguf("m.gguf", [random_q8("q", (1600, 1440))[0]])
    words = ["copy", model, "--dtype", "q4_0", "--permute", "1,0"]
    expected = run(*words, "-o", "-").stdout
    run(*words, "--memory", "1MiB", "-o", "out.raw")
    assert Path("out.raw").read_bytes() == expected == run(*words, "--memory", "1MiB", "-o", "-").stdout


def test_a_value_that_is_too_large_is_named_through_a_temporary_file():
    values = np.ones((1500, 1700), np.float32)
    values[700, 800] = 1e6
    model = write_gguf("m.gguf", [plain("t", values)])
    assert "'t' has a value that is too large" in refusal(
        "copy", model, *TRANSPOSE, "--dtype", "f16", "--checksum", status=1
    )


@pytest.mark.parametrize("top", [1, 5000, 2**18])
@pytest.mark.parametrize("kind", ["random", "rising", "equal", "doubles"])
def test_the_top_of_long_rows(device, kind, top):
    length = 2**21 + 3
    random = np.random.default_rng(0).normal(size=(2, length))
    rows = {
        "random": random.astype(np.float16),
        "rising": np.arange(2 * length, dtype=np.float32).reshape(2, length),
        "equal": np.zeros((2, length), np.int8),
        "doubles": random,
    }[kind]
    expected = np.argsort(-rows.astype(np.float64), kind="stable")[:, :top].astype(np.int32)
    words = ["argsort", write_gguf("m.gguf", [plain("t", rows)]), "--top", top, "--memory", "16MiB", "-j", 3]
    run(*words, "-o", "out.npy")
    assert_same_bits(np.load("out.npy"), expected)
    assert (run(*words, "-o", "-").stdout == expected.tobytes()) is True


@pytest.mark.skipif("GGUF64_SANITIZED" in os.environ, reason="a sanitizer needs the address space")
def test_a_top_that_cannot_fit_is_refused_before_any_work():
    def with_little_memory():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    model = write_gguf("m.gguf", [Tensor("t", "Q1_0", (2**16, 2**15))])
    message = refusal("argsort", model, "--flat", "--top", 2**28, "--checksum", status=3, preexec_fn=with_little_memory)
    assert "needs 4.0 GiB of memory" in message
