import hashlib
import shutil
import struct
import subprocess
import uuid

import pytest
from model_files import floats, random_q8, write_gguf, write_shards
from program import CASES, TINY_MODEL, TYPES_MODEL, VECTORS, refusal, report, run


def b3sum(data):
    if not shutil.which("b3sum"):
        pytest.skip("b3sum is not installed")
    return subprocess.run(["b3sum", "--no-names"], input=data, capture_output=True, check=True).stdout.decode().strip()


def check(model, manifest, *options, status=0):
    return run("checksum", model, "--check", "-", *options, input=manifest.encode(), status=status)


@pytest.mark.parametrize("bounds", ["-j 1", "-j 5 --memory 10KiB"])
def test_released_manifests_are_reproduced(device, bounds):
    for model, options, manifest in [
        ("types", [], "types.stored"),
        ("types", ["--values"], "types.f32"),
        ("edges", ["--values"], "edges.f32"),
    ]:
        assert (
            run("checksum", VECTORS / f"{model}.gguf", *options, *bounds.split()).text
            == (VECTORS / f"{manifest}.b3").read_text()
        )


def test_digests_are_b3sums(device):
    tensor, values = random_q8("q", (4128, 1001))
    model = write_gguf("m.gguf", [tensor], {"key": "text", "general.file_type": 7})
    manifest = run("checksum", model, "--metadata", "--memory", "3MiB").text
    key = b3sum(struct.pack("<IQ", 8, 4) + b"text")
    assert manifest == f"{b3sum(tensor.pieces[0])}  Q8_0  4128x1001  q\n{key}  KEY  1  key\n"
    assert run("checksum", model, "--metadata", "--total").text.strip() == b3sum(manifest.encode())
    [entry] = report("checksum", model, "--values")["tensors"]
    assert entry == {"name": "q", "type": "F32", "shape": [4128, 1001], "digest": b3sum(values.tobytes())}


def test_a_manifest_ignores_order_and_shards():
    a, b = floats("a", [1]), floats("b", [2])
    assert run("checksum", write_gguf("m.gguf", [a, b])).text == run("checksum", write_shards("s", [[b], [a]])[1]).text


def test_only_checksum_takes_big_endian_bytes_as_they_are():
    [entry] = report("checksum", CASES / "big-endian.gguf", "-t", "a")["tensors"]
    assert entry["digest"] == b3sum(struct.pack(">4f", 1, 2, 3, 4))
    assert run("copy", CASES / "big-endian.gguf", "-t", "a", "-o", "-").stdout == struct.pack("<4f", 1, 2, 3, 4)


def test_check_names_each_fault():
    manifest = run("checksum", write_gguf("a.gguf", [floats(name, [1]) for name in "abc"], {"k": 1}), "--metadata").text
    other = write_gguf("b.gguf", [floats("a", [1]), floats("b", [2]), floats("d", [1])], {"k": 2})
    assert check(other, manifest, status=1).text.splitlines()[:-1] == [
        "b: FAILED",
        "c: MISSING",
        "d: UNLISTED",
        "k: FAILED",
    ]
    check("a.gguf", manifest)
    check("a.gguf", manifest + manifest, status=1)


def test_parts_add_up_to_the_whole():
    whole = run("checksum", TYPES_MODEL, "--metadata").text
    parts = [run("checksum", TYPES_MODEL, "--metadata", "--part", f"{k}/3").text for k in (1, 2, 3)]
    assert all(parts)
    assert sorted("".join(parts).splitlines()) == sorted(whole.splitlines())
    stray = f"{'0' * 64}  F32  1  stray\n"
    check(TYPES_MODEL, whole + stray, "--part", "1/3", status=1)
    check(TYPES_MODEL, whole + stray, "--part", "2/3")


def test_a_manifest_as_people_save_it():
    lines = [line.split("  ") for line in run("checksum", TINY_MODEL).text.splitlines()]
    saved = [f" {digest.upper()}\t{kind.lower()} {shape}\t \t{name}  " for digest, kind, shape, name in reversed(lines)]
    check(TINY_MODEL, "\ufeff# a comment\r\n\r\n" + "\r\n".join(saved))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("abc  F32  1  a", "digest"),
        (f"{'0' * 64}  F33  1  a", "type"),
        (f"{'0' * 64}  F32  1y  a", "shape"),
        (f"{'0' * 64}  F32  1  a\\q", "backslash"),
        ("\0", "UTF-8"),
    ],
)
def test_a_line_that_cannot_be_read_is_refused(line, cause):
    message = check(TINY_MODEL, f"# first\n{line}\n", status=3).stderr
    assert "line 2" in message
    assert cause in message


def test_an_empty_manifest_proves_nothing():
    assert "no entry" in check(TINY_MODEL, "# nothing\n", status=3).stderr


def test_forgetting_values_gets_a_hint():
    assert "--values" in check(TINY_MODEL, run("checksum", TINY_MODEL, "--values").text, status=1).stderr


def test_llama_gguf_hashs_digests(device):
    tensors = [floats("b", [1, 2]), floats("a", [3])]
    model = write_gguf("m.gguf", tensors)
    joined = b"".join(tensor.pieces[0] for tensor in tensors)
    parts = [("m.gguf:b", joined[:8]), ("m.gguf:a", joined[8:]), ("m.gguf", joined)]
    expected = [
        f"{name:8}  {hashlib.new(name, data).hexdigest()}  {label}"
        for label, data in parts
        for name in ("sha1", "sha256")
    ]
    namespace = uuid.UUID("ef001206-dadc-5f6d-a15f-3359e577d4e5")
    expected.append(
        f"uuid      {uuid.UUID(bytes=hashlib.sha1(namespace.bytes + joined).digest()[:16], version=5)}  m.gguf"
    )
    assert run("checksum", model, "--algo", "uuid,sha256,sha1").text.splitlines() == expected
    assert run("checksum", write_gguf("e.gguf"), "--algo", "xxh64").text == "xxh64     ef46db3751d8e999  e.gguf\n"
    refusal("checksum", model, "--algo", "sha1", "--values", status=2)


@pytest.mark.parametrize("options", [[], ["--total"]])
def test_llama_gguf_hashs_manifests_check_a_renamed_model(options):
    model = write_gguf("a:b.gguf", [floats("x", [1]), floats("y", [2])])
    manifest = run("checksum", model, "--algo", "xxh64,sha256", *options).text
    check(model.rename("renamed.gguf"), manifest)
    check(write_gguf("changed.gguf", [floats("x", [1]), floats("y", [3])]), manifest, status=1)
