"""The types of ik_llama.cpp and PrismML, in every command."""

import os
import struct
from pathlib import Path

import numpy as np
import pytest
from model_files import Tensor, assert_same_bits, floats, read_safetensors, write_gguf
from program import FORKS_MODEL, VECTORS, refusal, report, run

AS_F32 = VECTORS / "forks-as-f32.gguf"
MATRICES = ["-x", "F8_E4M3"]


def arrays(model, *options, **environment):
    words = ["copy", model, "--dtype", "f32", "-o", "out.safetensors", "--force", *options]
    run(*words, env=os.environ | environment)
    return {name: np.array(array) for name, array in read_safetensors("out.safetensors").items()}


def listed(model, name):
    return next(tensor for tensor in report("info", model)["tensors"] if tensor["name"] == name)


def damaged(name, at, replacement):
    """A copy with other bytes in one tensor, and where in the file they are."""
    data, offset = bytearray(FORKS_MODEL.read_bytes()), listed(FORKS_MODEL, name)["offset"] + at
    data[offset : offset + len(replacement)] = replacement
    Path("m.gguf").write_bytes(data)
    return "m.gguf", offset


@pytest.mark.parametrize("memory", ["256MiB", "1"])
def test_values_are_the_forks_own(device, memory):
    assert run("checksum", FORKS_MODEL, "--values", "--memory", memory).text == (VECTORS / "forks.f32.b3").read_text()


@pytest.mark.parametrize("memory", ["256MiB", "1"])
@pytest.mark.parametrize(
    ("options", "view"),
    [
        ("--slice 250:700,1:3", lambda x: x[:, 1:3, 250:700]),
        ("--slice 256:512,:,1:", lambda x: x[1:, :, 256:512]),
        ("--permute 1,0", lambda x: x.transpose(0, 2, 1)),
        ("--slice 3:,1: --permute 2,0,1", lambda x: x[:, 1:, 3:].transpose(1, 2, 0)),
    ],
)
def test_views(device, options, view, memory):
    expected = arrays(AS_F32, *MATRICES)
    for simd in ["", "portable"]:
        actual = arrays(FORKS_MODEL, *MATRICES, *options.split(), "--memory", memory, GGUF64_SIMD=simd)
        assert len(actual) == 26
        for name, array in actual.items():
            assert_same_bits(array, np.ascontiguousarray(view(expected[name])))


def test_the_other_commands_see_the_same_values(device):
    assert report("diff", FORKS_MODEL, AS_F32, "--tensors-only")["same"]
    for words in ("argsort", "argsort --flat --top 9", "copy --dtype q8_0", "dequantize --dtype bf16"):
        ours, plain = (run(*words.split(), model, *MATRICES, "--checksum").text for model in (FORKS_MODEL, AS_F32))
        assert ours == plain
    ours, plain = (report("stats", model, "--histogram")["tensors"] for model in (FORKS_MODEL, AS_F32))
    for field in ("min", "max", "zeros", "histogram"):
        assert [tensor[field] for tensor in ours] == [tensor[field] for tensor in plain]
    assert report("validate", FORKS_MODEL, *MATRICES, "--strict")["verdict"] == "valid"


def test_copy_keeps_stored_bytes(device):
    run("copy", FORKS_MODEL, "-o", "out.gguf", "--memory", 1)
    assert Path("out.gguf").read_bytes() == FORKS_MODEL.read_bytes()


@pytest.mark.parametrize(
    ("name", "view"),
    [("IQ2_KS", ":,1:3"), ("IQ4_KS_R4", ":,:,1:"), ("IQ3_K_R4", "256:"), ("IQ1_S_R4", ":,:,:1"), ("IQ4_K", "256:,1:")],
)
def test_a_view_of_whole_bands_keeps_its_type(device, name, view):
    run("copy", FORKS_MODEL, "-t", name, "--slice", view, "-o", "part.gguf")
    assert listed("part.gguf", name)["type"] == name
    assert_same_bits(arrays("part.gguf")[name], arrays(AS_F32, "-t", name, "--slice", view)[name])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("IQ4_KS", "--slice 0:256"),
        ("IQ4_K_R4", "--slice :,0:2"),
        ("IQ4_K_R4", "--permute 0,2,1"),
        ("IQ1_M_R4", "--slice 0:32"),
    ],
)
def test_a_view_that_breaks_up_a_band_needs_a_type(name, options):
    assert "--dtype" in refusal("copy", FORKS_MODEL, "-t", name, *options.split(), "-o", "out.gguf", status=2)


@pytest.mark.parametrize(
    ("name", "at", "scale", "first", "count"),
    [
        ("IQ4_KS", 5 * (4 + 3 * 136), struct.pack("<f", np.nan), [0, 1, 1], 768),
        ("IQ2_KS", 2 * (2 + 3 * 70), struct.pack("<e", np.inf), [0, 2, 0], 768),
        ("IQ5_KS_R4", 4 * (4 + 3 * 168) + 2 * 4, struct.pack("<f", np.nan), [0, 2, 1], 768),
        ("IQ4_K_R4", 4 * 4 * 144, struct.pack("<e", np.nan), [256, 0, 1], 256),
        ("IQ4_K", 4 * 144, struct.pack("<e", np.nan), [256, 1, 0], 256),
    ],
)
@pytest.mark.parametrize("memory", ["256MiB", "1"])
def test_a_bad_scale_is_located(device, name, at, scale, first, count, memory):
    model, offset = damaged(name, at, scale)
    [finding] = report("validate", model, *MATRICES, "--memory", memory, status=1)["findings"]
    assert [finding[key] for key in ("code", "tensor", "first", "count")] == ["non-finite", name, first, count]
    assert finding["offset"] == offset


def test_a_short_file_is_located():
    tensor = listed(FORKS_MODEL, "IQ4_KS_R4")
    Path("m.gguf").write_bytes(FORKS_MODEL.read_bytes()[: tensor["offset"] + tensor["bytes"] - 1])
    findings = report("validate", "m.gguf", "-t", "IQ4_KS_R4", status=1)["findings"]
    assert [(each["code"], each["first"], each["count"]) for each in findings] == [("truncated", [512, 0, 1], 1)]


def test_a_cut_download_is_not_blamed_on_row_scales():
    Path("m.gguf").write_bytes(FORKS_MODEL.read_bytes()[:60000])
    messages = [each["message"] for each in report("validate", "m.gguf", status=1)["findings"]]
    assert messages
    assert not any("rows' scales" in message for message in messages)


def test_a_tensor_written_without_its_row_scales_is_damage():
    short = Tensor("short", "IQ4_KS", (256, 64), {0: b"\1" * 136 * 64})
    following = floats("next", [1] * 128)
    following.offset = 136 * 64
    findings = report("validate", write_gguf("m.gguf", [short, following]), status=1)["findings"]
    assert any(each["code"] == "overlap" and "rows' scales" in each["message"] for each in findings)


def test_another_forks_layout_under_the_same_id_is_unknown():
    following = floats("next", [1])
    following.offset = 64 * 160
    model = write_gguf("m.gguf", [Tensor("t", "IQ4_KS", (256, 64), {0: b"\1" * 64 * 160}), following])
    assert [finding["code"] for finding in report("validate", model, status=3)["findings"]] == ["unknown-type"]


def test_rows_that_do_not_fill_their_group_are_malformed():
    model = write_gguf("m.gguf", [Tensor("t", "IQ4_K_R4", (256, 6))])
    assert "groups of 4" in run("validate", model, status=1).text


def test_an_empty_tensor_whose_group_of_rows_would_wrap_is_malformed():
    model = write_gguf("m.gguf", [Tensor("t", "IQ4_K_R4", (2**62, 0))])
    assert "past 2^63" in run("validate", model, status=1).text


@pytest.mark.parametrize("true_shape", [(32, 512), (128, 128)])
def test_a_true_shape_does_not_change_the_bytes_of_a_copy(true_shape):
    stored, following = np.random.default_rng(0).bytes(64 * 140), floats("b", range(64))
    keys = {"comfy.gguf.orig_shape.a": [("i", extent) for extent in true_shape]}
    run("copy", write_gguf("m.gguf", [Tensor("a", "IQ4_KS", (256, 64), {0: stored}), following], keys), "-o", "out.raw")
    assert Path("out.raw").read_bytes() == stored + following.pieces[0]
