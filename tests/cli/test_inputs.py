"""Ordinary files read correctly; others are refused by name, at once."""

import bz2
import gzip
import lzma
import os
import resource
import struct
from pathlib import Path

import numpy as np
import pytest
from model_files import Tensor, floats, read_safetensors, write_gguf, write_shards
from program import CASES, refusal, report, run

COMMANDS = ["info", "dequantize -o out.raw", "copy -o out.raw", "argsort -o out.raw", "checksum", "stats"]
NAMES = ["esc\x1b[31m", "line\nbreak", " spaces ", 'quote"\\', "c1\u009b", "日本語", "#hash", "back\u202ewards"]


def capped():
    """2 GiB of address space, which a sanitizer's shadow memory would not fit."""
    if "GGUF64_SANITIZED" not in os.environ:
        resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("alignment", [1, 24, 4096])
def test_versions_byte_orders_and_alignments(version, order, alignment):
    tensors = [Tensor("a", "I8", (3,), {0: b"\1\2\3"}), Tensor("b", "F32", (2,), {0: struct.pack(order + "2f", 4, 5)})]
    model = write_gguf("m.gguf", tensors, {"k": ["x", "y"]}, version, order, alignment)
    assert run("dequantize", model, "-o", "-", "--format", "text").text == "# a\n1 2 3\n# b\n4 5\n"
    run("copy", model, "-o", "out.gguf")
    assert report("diff", model, "out.gguf")["same"]
    assert report("validate", "out.gguf")["findings"] == []


def test_scalars_and_tensors_out_of_order():
    tensors = [
        Tensor("late", "F32", (), {0: struct.pack("f", 1)}, offset=32),
        Tensor("early", "F32", (1,), {0: struct.pack("f", 2)}, offset=0),
    ]
    model = write_gguf("m.gguf", tensors)
    run("dequantize", model, "-o", "out.safetensors")
    assert {name: values.tolist() for name, values in read_safetensors("out.safetensors").items()} == {
        "late": 1,
        "early": [2],
    }
    assert run("checksum", model, "-t", "late").text.endswith("  F32  1  late\n")
    assert run("argsort", model, "-o", "-").stdout == bytes(8)


def test_paths_with_spaces_and_links():
    Path("a folder").mkdir()
    shards = write_shards("a folder/my model", [[floats("a", [1])], [floats("b", [2])]])
    Path("link.gguf").symlink_to(shards[1])
    assert len(report("info", "link.gguf")["tensors"]) == 2
    assert len(report("info", "link.gguf", "--single-shard")["tensors"]) == 1


def test_names_stay_text():
    model = write_gguf(
        "m.gguf", [floats(name, [np.nan]) for name in [*NAMES, b"\x9b"]], dict.fromkeys(NAMES, b"\x1b\xff")
    )
    other = write_gguf("other.gguf")
    for words, status in (
        (["info"], 0),
        (["info", "--json"], 0),
        (["stats", "--histogram"], 0),
        (["validate"], 1),
        (["diff", other], 1),
        (["dequantize", "-o", "-", "--format", "text"], 0),
        (["stats", "-t", "es"], 2),
    ):
        result = run(*words, model, status=status)
        shown = result.stdout.decode() + result.stderr  # A raw 0x9B would not decode.
        assert "esc\\" in shown, words
        assert not any(control in shown for control in ("\x1b", "\u009b", "\u202e", "line\nbreak")), words
    assert [tensor["name"] for tensor in report("info", model)["tensors"]] == [*NAMES, "\ufffd"]
    run("dequantize", model, "-o", "out.safetensors")
    assert list(read_safetensors("out.safetensors")) == [*NAMES, "\ufffd"]
    manifest = run("checksum", model, "--metadata").stdout
    assert b"  \\x20spaces\\x20\n" in manifest
    run("checksum", model, "--check", "-", input=manifest)


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ((CASES / "lfs-pointer.gguf").read_bytes(), "git lfs pull"),
        ((CASES / "web-page.gguf").read_bytes(), "web page"),
        (struct.pack("<Q", 2) + b'{"a":{}}' + bytes(32), "safetensors"),
        (b"tjgg" + bytes(32), "GGML"),
        (b"PK\3\4" + bytes(32), "zip"),
        (gzip.compress(b"GGUF", mtime=0), "gzip"),
        (lzma.compress(b"GGUF"), "xz"),
        (bz2.compress(b"GGUF"), "bzip2"),
        (b"\x28\xb5\x2f\xfd" + bytes(32), "zstd"),
        (bytes(4096), "zeros"),
        (b"", "empty"),
    ],
)
def test_other_files_are_told_apart(content, named):
    Path("m.gguf").write_bytes(content)
    for command in COMMANDS:
        assert named in refusal(*command.split(), "m.gguf", status=1)


def test_folders_pipes_and_absent_files():
    os.mkfifo("fifo")
    for path, named in [(".", "folder"), ("fifo", "pipe"), ("absent.gguf", "No such file")]:
        assert named in refusal("info", path, status=3, timeout=60)


def header(tensors, keys, rest=b"", size=0):
    with Path("m.gguf").open("wb") as file:
        file.write(b"GGUF" + struct.pack("<IQQ", 3, tensors, keys) + rest)
        file.truncate(max(size, file.tell()))
    return "m.gguf"


KEY = struct.pack("<Q", 1) + b"k"
PAST_LIMITS = {
    "dimensions": lambda: write_gguf("m.gguf", [Tensor("t", "F32", (1,) * 9)]),
    "tensors": lambda: header(2**20 + 1, 0, size=2**30),
    "keys": lambda: header(0, 2**20 + 1, size=2**30),
    "name": lambda: write_gguf("m.gguf", [floats("n" * 65536, [1])]),
    "nest": lambda: write_gguf("m.gguf", keys={"k": [[[[[[[[[1]]]]]]]]]}),
    "header": lambda: header(0, 1, KEY + struct.pack("<IQ", 8, 2**32), size=2**33),
}


@pytest.mark.parametrize("limit", PAST_LIMITS)
def test_each_limit_is_refused_by_name(limit):
    message = refusal("info", PAST_LIMITS[limit](), status=3, preexec_fn=capped)
    assert "limit" in message
    assert limit in message
    assert report("validate", "m.gguf", status=3)["findings"][0]["code"] == "limit"


@pytest.mark.parametrize(
    ("tensors", "keys", "rest"),
    [
        (2**60, 0, b""),
        (0, 2**60, b""),
        (0, 1, KEY + struct.pack("<IQ", 8, 2**60)),
        (0, 1, KEY + struct.pack("<IIQ", 9, 8, 2**62)),
    ],
)
def test_a_count_that_the_file_cannot_hold_is_damage(tensors, keys, rest):
    refusal("info", header(tensors, keys, rest, size=100), status=1, preexec_fn=capped)


def test_more_shards_than_descriptors():
    shards = write_shards("m", [[floats(f"t{i}", [i + 1])] for i in range(1200)])
    result = run(
        "dequantize", shards[7], "-o", "-", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
    )
    assert np.frombuffer(result.stdout, np.float32).tolist() == list(range(1, 1201))


def test_a_row_too_long_for_memory_is_refused_before_any_work(device):
    model = write_gguf("m.gguf", [Tensor("t", "Q1_0", (2**40,))])
    assert "memory" in refusal("argsort", model, "-o", "/dev/null", status=3)
