"""A gate passes on nothing less than it was asked to check, and fails no sound model."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest
from model_files import floats, plain, write_gguf, write_shards
from program import TINY_MODEL, refusal, report, run

GROUPS = [[], [floats("a", [1]), floats("b", [2])], [floats("c", [3])]]


@pytest.mark.parametrize(
    "words",
    ["validate", "checksum", "checksum --check m.b3", "stats", "diff m.gguf", "dequantize -o out.raw --force"],
)
@pytest.mark.parametrize("selection", ["-x *", "-t token_embd.weight -x token*"])
def test_a_selection_that_leaves_nothing(words, selection):
    Path("m.gguf").symlink_to(TINY_MODEL)
    Path("m.b3").write_bytes(run("checksum", TINY_MODEL).stdout)
    Path("out.raw").write_text("old")
    assert "leaves no tensor" in refusal(*words.split(), "m.gguf", *selection.split(), status=2)
    assert Path("out.raw").read_text() == "old"


def test_a_manifest_of_keys_alone_needs_no_tensor():
    keys = [line for line in run("checksum", TINY_MODEL, "--metadata").text.splitlines() if "  KEY  " in line]
    check(TINY_MODEL, keys, "-x", "*")
    check(TINY_MODEL, keys[1:], "-x", "*", status=1)


def test_an_empty_part_is_fine():
    assert run("checksum", TINY_MODEL, "--part", "99/99").text == ""
    run("validate", TINY_MODEL, "--part", "99/99")


@pytest.mark.parametrize("words", [["validate"], ["info"], ["copy", "-o", "out.gguf"], ["diff", TINY_MODEL]])
def test_an_exclusion_that_matches_nothing_gets_a_warning(words):
    [warning] = run(*words, TINY_MODEL, "-x", "token_emb").stderr.splitlines()
    assert "no tensor matches 'token_emb'" in warning


@pytest.mark.parametrize("kind", [np.int32, np.float32])
def test_no_tolerance_forgives_integers(kind):
    a = write_gguf("a.gguf", [plain("ids", np.int32([100_000, 7]))])
    b = write_gguf("b.gguf", [plain("ids", kind([100_000, 8]))])
    run("diff", a, b, "--tolerance", 0.1, status=1)
    run("diff", b, a, "--tolerance", 0.1, status=1)


def listing(shards, per_tensor):
    """What llama-gguf-hash --sha1 prints for each shard in turn."""
    lines = []
    for shard, tensors in zip(shards, GROUPS, strict=False):
        contents = {f"{shard}:{tensor.name}": tensor.pieces[0] for tensor in tensors}
        labelled = (contents if per_tensor else {}) | {shard: b"".join(contents.values())}
        lines += [f"sha1      {hashlib.sha1(data).hexdigest()}  {label}" for label, data in labelled.items()]
    return lines


def check(model, lines, *options, ending="\n", status=0):
    return run("checksum", model, "--check", "-", *options, input=ending.join(lines).encode(), status=status)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"], ids=["LF", "CRLF", "CR"])
@pytest.mark.parametrize("per_tensor", [True, False])
def test_a_set_checks_against_its_shards_listings(per_tensor, ending):
    lines = listing(write_shards("old", GROUPS), per_tensor)
    renamed = write_shards("new", GROUPS)
    check(renamed[1], lines, ending=ending)
    write_shards("new", [*GROUPS[:2], [floats("c", [4])]])
    assert f"{renamed[2]}: FAILED" in check(renamed[1], lines, ending=ending, status=1).text


def test_a_listing_of_shards_that_is_short_or_for_another_split():
    shards = write_shards("m", GROUPS)
    assert f"{shards[2]}: UNLISTED" in check(shards[0], listing(shards[:2], False), status=1).text
    assert "--single-shard" in check(shards[1], listing(shards, False)[1:2], status=1).stderr
    run("copy", shards[0], "-o", "merged.gguf")
    check("merged.gguf", listing(shards, True))
    check("merged.gguf", listing(shards, False), status=3)
    run("copy", shards[0], "-x", "c", "-o", "less.gguf")
    assert "c: MISSING" in check("less.gguf", listing(shards, True), status=1).text
    check(shards[0], listing(shards, True), "--part", "2/2")


def test_our_own_listing_of_a_set_and_a_manifest_with_cr():
    shards = write_shards("m", GROUPS)
    for options in (["--algo", "sha1"], []):
        check(shards[0], run("checksum", shards[1], *options).text.splitlines(), ending="\r")


@pytest.mark.parametrize("selection", ["--part 1/2", "-t a", "-x a"])
def test_a_whole_models_digest_cannot_check_a_selection(selection):
    shards = write_shards("m", GROUPS)
    for lines in (run("checksum", shards[0], "--algo", "sha1", "--total").text.splitlines(), listing(shards, False)):
        assert not check(shards[0], lines, *selection.split(), status=2).text
        check(shards[0], lines, "-t", "*")


@pytest.mark.parametrize("line", ["{}  m.gguf", "{} *my model.gguf", "SHA256 (m.gguf) = {}"])
def test_a_list_from_sha256sum_is_named(line):
    assert "sha256sum" in check(TINY_MODEL, [line.format("ab" * 32)], status=3).stderr


def test_a_set_is_validated_once():
    shards, other = write_shards("m", GROUPS), write_shards("n", GROUPS)
    lines = run("validate", *shards, TINY_MODEL, f"./{shards[0]}", other[1], "--json").text.splitlines()
    assert [json.loads(line)["path"] for line in lines] == [str(shards[0]), str(TINY_MODEL), str(other[1])]
    assert len(run("validate", *shards, "--single-shard").text.splitlines()) == 3


def test_links_into_a_hugging_face_cache():
    for folder in ("blobs", "snapshot", "elsewhere"):
        Path(folder).mkdir()
    shards = write_shards("snapshot/m", GROUPS)
    for number, shard in enumerate(shards):
        shard.symlink_to(".." / shard.rename(f"blobs/{number}"))
    for link in (Path("elsewhere/model.gguf"), Path("elsewhere", shards[1].name)):
        link.symlink_to(".." / shards[1])
        assert report("validate", link)["verdict"] == "valid"
