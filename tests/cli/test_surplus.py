"""Bytes that belong to no tensor, and the advice that a wrong size gets."""

import os
from pathlib import Path

import pytest
from model_files import Tensor, floats, write_gguf, write_shards
from program import MODELS, TINY_MODEL, files_here, refusal, report, run

SOUND = TINY_MODEL.read_bytes()
WRITERS = ["dequantize -o out.raw", "copy -o out.gguf", "argsort -o -", "dequantize --format hf -o out"]


def saved(content):
    Path("m.gguf").write_bytes(content)
    return "m.gguf"


@pytest.fixture
def shifted():
    """A download that repeated 4 KiB."""
    middle = len(SOUND) // 2
    return saved(SOUND[: middle + 4096] + SOUND[middle:])


@pytest.mark.parametrize(
    "words",
    [
        *WRITERS,
        "copy -o out.gguf -t *",
        "copy -o out.gguf -t * -t token_embd.weight",
        "copy -o out.gguf -x blk.* --part 1/2",
    ],
)
def test_shifted_data_is_not_copied(shifted, words):
    assert "4096 bytes too many" in refusal(*words.split(), shifted, status=1)
    assert files_here() == [shifted]


@pytest.mark.parametrize(
    "words",
    [
        "copy -o out.gguf -t token_embd.weight",
        "copy --checksum",
        "checksum",
        "checksum --algo sha1",
        "stats",
        "diff m.gguf",
    ],
)
def test_named_tensors_and_readers_get_a_warning(shifted, words):
    assert "warning: m.gguf: has 4096 bytes too many" in run(*words.split(), shifted).stderr


@pytest.mark.parametrize(("tail", "named"), [(bytes(100_000), "zeros"), (SOUND, "another GGUF")], ids=["zeros", "GGUF"])
def test_a_harmless_tail_is_copied_without(tail, named):
    assert not run("copy", saved(SOUND + tail), "-o", "out.gguf").stderr
    assert Path("out.gguf").read_bytes() == SOUND
    [finding] = report("validate", "m.gguf", status=1)["findings"]
    assert named in finding["message"]
    assert "download" not in finding["message"]


@pytest.mark.parametrize("tail", [bytes(100_000) + b"x", SOUND[:-100]], ids=["not all zeros", "not whole"])
def test_a_tail_that_only_starts_harmless(tail):
    refusal("copy", saved(SOUND + tail), "-o", "out.gguf", status=1)


def test_a_hole_at_the_end_is_not_read():
    os.truncate(saved(SOUND), 2**40)
    assert "all zeros" in run("info", "m.gguf").stderr


def test_data_after_a_tensor_makes_it_malformed():
    model = MODELS / "oversized.gguf"
    [finding] = report("validate", model, status=1)["findings"]
    assert (finding["tensor"], finding["count"]) == ("down", 1088)
    refusal("dequantize", model, "-t", "down", "-o", "out.raw", status=1)
    run("dequantize", model, "-t", "norm", "-o", "out.raw")
    spaced = write_gguf("m.gguf", [floats("a", [1]), Tensor("b", "I8", (1,), {0: b"x"}, offset=4096)])
    assert report("validate", spaced)["verdict"] == "valid"


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("cut.gguf.part1of2", "in order with cat"),
        ("cut.gguf.part2of2", "in order with cat"),
        ("joined-shards.gguf", "another GGUF starts"),
        ("oversized.gguf", "writer"),
        ("model.llamafile", "llamafile; unzip"),
    ],
)
def test_downloading_again_would_not_help(name, advice):
    text = run("validate", MODELS / name, status=1).text
    assert advice in text
    assert "download" not in text


def test_shards_of_two_sets_are_not_a_bad_download():
    first, second = write_shards("m", [[floats("a", [1])], [floats("b", [1])]])
    second.write_bytes(first.read_bytes())
    assert "download" not in run("validate", first, status=1).text
