"""Peak resident memory follows the bound and the header's size, never a tensor's."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from model_files import Tensor, floats, write_exportable, write_gguf
from program import TINY_MODEL, command

pytestmark = [
    pytest.mark.skipif("GGUF64_SANITIZED" in os.environ, reason="a sanitizer has memory of its own"),
    pytest.mark.skipif(not shutil.which("time"), reason="GNU time is not installed"),
]


def peak_mebibytes(*words, status=0):
    result = subprocess.run(
        ["time", "-q", "-f", "%M", "-o", "peak", *command(*words, "--device", "cpu")], stdout=subprocess.DEVNULL
    )
    assert result.returncode == status
    return int(Path("peak").read_text()) / 1024


def growth(*words, status=0):
    return peak_mebibytes(*words, status=status) - peak_mebibytes("info", TINY_MODEL)


@pytest.mark.parametrize(
    "words",
    [
        "dequantize -o /dev/null",
        "copy --permute 1,0 --dtype f16 --checksum",
        "copy --permute 1,0 --dtype f16 -o /dev/null",
        "argsort --flat --top 9 --checksum",
        "checksum --values",
        "validate",
        "stats --histogram",
        "diff m.gguf",
    ],
)
def test_work_stays_within_the_bound(words):
    model = write_gguf("m.gguf", [Tensor("t", "Q8_0", (16384, 8192))])  # 136 MiB
    assert growth(*words.split(), model, "--memory", "32MiB", "-j", 4) < 32 + 16


@pytest.mark.parametrize("kind", ["F16", "I8"])
@pytest.mark.parametrize("order", ["2,1,0", "1,2,0"])
def test_tiles_that_are_read_with_their_gaps_stay_within_the_bound(kind, order):
    model = write_gguf("m.gguf", [Tensor("t", kind, (611, 503, 701))])
    options = ["--format", "raw", "--memory", "128MiB", "-j", 2]
    assert growth("copy", model, "--permute", order, "-o", "out", *options) < 128 + 16


@pytest.mark.parametrize(
    ("kind", "shape", "words"),
    [
        ("IQ4_KS_R4", (256, 204, 1500), "--permute 2,1,0 --dtype f16 --format raw -o out -j 2"),
        ("Q8_0", (1024, 300, 300), "--permute 2,0,1 --slice 3:-40 --dtype f16 --format raw -o out -j 2"),
        ("IQ4_KS_R4", (256, 324, 668), "--permute 2,0,1 --slice 82:246,1:304 --dtype f16 --checksum -j 1"),
        ("F32", (369, 66424), "--permute 1,0 --slice 81:315 --checksum -j 1"),
    ],
)
def test_views_of_short_rows_stay_within_the_bound(kind, shape, words):
    model = write_gguf("m.gguf", [Tensor("t", kind, shape)])
    assert growth("copy", model, *words.split(), "--memory", "96MiB") < 96 + 8


@pytest.mark.parametrize(("kind", "dtype"), [("I8", "f32"), ("F32", "i32"), ("Q8_0", "i32"), ("F64", "f32")])
def test_tiles_that_are_converted_after_they_are_moved_stay_within_the_bound(kind, dtype):
    model = write_gguf("m.gguf", [Tensor("t", kind, (4096, 32768))])
    options = ["--dtype", dtype, "--format", "raw", "--memory", "96MiB", "-j", 4]
    assert growth("copy", model, "--permute", "1,0", "-o", "out", *options) < 96 + 8


def test_a_scale_for_each_short_row_stays_within_the_bound():
    rows = 2**22
    model = write_gguf("m.gguf", [Tensor("t.weight", "F16", (4, rows)), floats("t.scale", np.arange(rows))])
    assert growth("dequantize", model, "--checksum", "--memory", "16MiB", "-j", 2) < 16 + 8


def test_top_takes_memory_by_what_it_keeps():
    model = write_gguf("m.gguf", [Tensor("t", "Q8_0", (8192, 4096))])
    kept = 2**22
    assert growth("argsort", model, "--flat", "--top", kept, "--checksum", "--memory", "16MiB") < 16 * kept / 2**20 + 24


@pytest.mark.parametrize("words", ["info --json", "info --key k", "diff --json empty.gguf"])
def test_json_of_a_large_array(words):
    size = 8 * 2**20
    model = write_gguf("m.gguf", keys={"k": [("B", 200)] * 2})
    content = model.read_bytes()
    start = content.index(bytes([200])) - 8
    model.write_bytes(content[:start] + size.to_bytes(8, "little") + bytes([200]) * size)
    write_gguf("empty.gguf")
    assert growth(*words.split(), model, status=int("diff" in words)) < 2 * size / 2**20


def test_tokens_that_split_in_too_many_ways_are_refused():
    keys = {"tokenizer.ggml.model": "llama", "tokenizer.ggml.tokens": ["a" * n for n in range(1, 1025)]}
    assert growth("dequantize", write_exportable("m.gguf", keys=keys), "--format", "hf", "-o", "out", status=3) < 32
