"""A weight is never given without its companion scale."""

from pathlib import Path

import numpy as np
import pytest
from model_files import Tensor, assert_same_bits, floats, plain, random_q8, read_safetensors, write_gguf, write_shards
from program import MANIFESTS, MODELS, files_here, refusal, report, run, types_in

SCALED = MODELS / "scaled-q8.gguf"
NEED_VALUES = ["dequantize -o out.raw", "copy -o out.gguf", "argsort --checksum", "checksum --values", "stats"]


def values_of(model, *options):
    run("dequantize", model, "-o", "out.safetensors", "--force", *options)
    return read_safetensors("out.safetensors")


def stack(kind):
    """Three experts, and their values."""
    tensor, values = random_q8("x.weight", (64, 5, 3))
    if kind != "Q8_0":
        tensor = plain("x.weight", values.astype(kind))
        values = values.astype(kind).astype(np.float32)
    return tensor, values


@pytest.mark.parametrize("name", ["scaled-q8.gguf", "f8.gguf"])
def test_published_kinds_of_scaled_weights(device, name):
    values = values_of(MODELS / name)
    assert (values["blk.0.ffn_up.weight"] == 0.5).all()
    assert "blk.0.ffn_up.scale" not in values
    run("dequantize", MODELS / name, "--format", "hf", "-o", "folder")
    assert (read_safetensors("folder/model.safetensors")["model.layers.0.mlp.up_proj.weight"] == 0.5).all()


@pytest.mark.parametrize("scales", [[0.3], [0.3, -2, 1]])
@pytest.mark.parametrize("kind", ["Q8_0", "float16", "float32"])
def test_every_command_sees_the_scale(device, kind, scales):
    tensor, values = stack(kind)
    values = values * np.float32(scales)[:, None, None]
    model = write_gguf("m.gguf", [floats("x.scale", scales), tensor])
    folded = write_gguf("folded.gguf", [floats("x.weight", values)])
    assert_same_bits(values_of(model, "-t", "x.weight")["x.weight"], values)
    for words in (
        "checksum --values",
        "argsort --checksum",
        "copy --dtype q8_0 --checksum",
        "copy --dtype f16 --slice 3:9 --permute 2,0,1 --checksum",
    ):
        assert run(*words.split(), model).text == run(*words.split(), folded).text, words
    assert report("stats", model)["total"]["min"] == values.min()
    assert report("diff", model, folded)["same"]
    run("copy", model, "-t", "x.weight", "-o", "extract.gguf")
    assert report("diff", "extract.gguf", folded)["same"]


def test_other_parameters_that_are_named_like_scales_stay_apart():
    ones = np.ones((2, 2, 2), np.float32)
    tensors = [floats("blk.0.ffn_gate_inp.weight", ones[0]), floats("blk.0.ffn_gate_inp.scale", [2, 3])]
    tensors += [floats("blk.0.ffn_down_exps.weight", ones), floats("blk.0.ffn_down_exps.scale", [2, 3])]
    tensors += [floats("norm.weight", [1, 1]), floats("norm.scale", [2, 3])]
    model = write_gguf("m.gguf", tensors, {"general.architecture": "gemma4"})
    assert {name: values.max() for name, values in values_of(model).items()} == {
        tensor.name: 1 if tensor.name.endswith("weight") else 3 for tensor in tensors
    }
    run("validate", model, "--strict")
    _, second = write_shards("m", [tensors[:2], tensors[2:]], {"general.architecture": "gemma4"})
    assert values_of(second, "--single-shard")["blk.0.ffn_down_exps.weight"].max() == 1


@pytest.mark.parametrize("words", NEED_VALUES)
def test_a_scale_in_another_shard_is_not_dropped(words):
    first, second = write_shards("m", [[stack("Q8_0")[0], floats("y.weight", [1])], [floats("x.scale", [2])]])
    assert second.name in refusal(*words.split(), first, "--single-shard", status=3)
    assert files_here() == [first.name, second.name]
    run(*words.split(), first, "--single-shard", "-x", "x.weight")


def test_a_scale_that_a_missing_shard_is_likely_to_have():
    weights = [floats(f"blk.{layer}.up.weight", [1]) for layer in (0, 1)]
    tensors = [*weights, floats("blk.0.up.scale", [2]), Tensor("fp4.weight", "NVFP4", (64,)), floats("y.weight", [1])]
    first, second = write_shards("m", [tensors, [floats("blk.1.up.scale", [2])]])
    second.unlink()
    for name in ("blk.1.up.weight", "fp4.weight"):
        assert "scale" in refusal("stats", first, "--single-shard", "-t", name, status=3)
        assert "missing" in refusal("stats", first, "-t", name, status=1)
    assert "not applied" in run("stats", first, "-t", "y.weight", "-t", "blk.0.up.weight").stderr
    run("checksum", first, "--single-shard")


@pytest.mark.parametrize(
    ("manifest", "options"),
    [
        ("whole.b3", ""),
        ("whole.b3", "--part 2/3"),
        ("values.b3", "--values"),
        ("values.b3", "--values --part 3/3"),
        ("weights.b3", "-t blk.0.*.weight"),
        *((f"part-{part}.b3", f"--part {part}/3") for part in (1, 2, 3)),
        ("one-total.sha256", "-t blk.0.ffn_up.weight"),
        ("one.xxh64", "-t blk.0.ffn_up.weight"),
    ],
)
def test_manifests_of_the_first_release_still_check(manifest, options):
    run("checksum", SCALED, "--check", MANIFESTS / manifest, *options.split())


def test_a_scale_that_an_old_manifest_does_not_cover_gets_a_warning():
    assert "not checked" in run("checksum", SCALED, "--check", MANIFESTS / "weights.b3", "-t", "blk.0.*.weight").stderr


def test_npy_cannot_hold_a_weight_and_its_scale():
    assert "--dtype" in refusal("copy", SCALED, "-t", "blk.0.ffn_up.weight", "-o", "out.npy", status=2)


def test_a_changed_or_lost_scale_fails_either_kind_of_manifest():
    [scale] = report("info", SCALED, "-t", "*.scale")["tensors"]
    changed = bytearray(SCALED.read_bytes())
    changed[scale["offset"]] ^= 1
    Path("changed.gguf").write_bytes(changed)
    Path("folded.b3").write_bytes(run("checksum", SCALED, "--values").stdout)
    assert "ffn_up.scale" not in Path("folded.b3").read_text()
    run("checksum", SCALED, "--values", "--check", "folded.b3")
    for manifest in ("folded.b3", MANIFESTS / "values.b3"):
        run("checksum", "changed.gguf", "--values", "--check", manifest, status=1)
    unscaled = [line for line in (MANIFESTS / "values.b3").read_bytes().splitlines() if b"up.scale" not in line]
    run("checksum", SCALED, "--values", "--check", "-", input=b"\n".join(unscaled), status=1)


def test_the_heads_input_scale_goes_with_its_type():
    head = Tensor("output.weight", "NVFP4", (64, 2), {0: b"\x38" * 72})
    model = write_gguf("m.gguf", [head, floats("output.scale", [2]), floats("output.input_scale", [3])])
    assert "output.input_scale" in run("dequantize", model, "-o", "out.gguf").stderr
    assert types_in("out.gguf") == {"output.weight": "F32"}
    assert report("diff", model, "out.gguf")["same"]
    run("checksum", "out.gguf", "--values", "--check", "-", input=run("checksum", model, "--values").stdout)
    run("diff", model, "out.gguf", "-t", "output.input_scale", status=1)
    run("copy", model, "-o", "copy.gguf")
    assert "output.input_scale" in types_in("copy.gguf")


@pytest.mark.parametrize("options", ["", "--permute 1,0", "--permute 1,0 --memory 1MiB", "--memory 1"])
def test_a_scale_of_one_makes_nans_quiet_as_any_other_does(device, options):
    nans = np.full((4, 256, 1024), 0x7C01, np.uint16).view(np.float16)
    model = write_gguf("m.gguf", [plain("x.weight", nans), floats("x.scale", [1, 2, 1, 1])])
    written = run("copy", model, "--dtype", "f16", "-o", "-", *options.split()).stdout
    assert np.unique(np.frombuffer(written, np.uint16)).tolist() == [0x7E00]
