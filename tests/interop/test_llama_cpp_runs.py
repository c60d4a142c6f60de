"""llama.cpp runs converted models, adapters and projectors, and answers as it does for their sources."""

import subprocess
import wave
from pathlib import Path

import llama_cpp
import numpy as np
import pytest
from program import MODELS, run, types_in
from writers import tiny_model, write

import gguf

RANDOM = np.random.default_rng(0)


def converted(model, dtype, *options):
    result = f"{Path(model).stem}-{dtype}.gguf"
    run("copy", model, "--dtype", dtype, "-o", result, *options)
    return result


def assert_close(actual, expected, tolerance):
    assert np.linalg.norm(actual - expected) < tolerance * np.linalg.norm(expected)


def assert_same_answers(a, b, tolerance=0.03):
    assert_close(llama_cpp.last_logits(a, "hello"), llama_cpp.last_logits(b, "hello"), tolerance)


def test_a_pattern_for_everything():
    model = tiny_model("tiny.gguf", "llama", tied=True)
    assert_same_answers(converted(model, "f16", "-t", "*"), model)


def test_a_requantized_model_with_scales():
    large = {"blk.0.ffn_up.weight": RANDOM.normal(0, 4, (96, 64)), "blk.0.ffn_up.scale": np.array([0.03])}
    model = llama_cpp.quantize(tiny_model("tiny.gguf", "llama", tied=True, changed=large), "Q8_0")
    result = converted(model, "f32")
    assert "blk.0.ffn_up.scale" not in types_in(result)
    assert_same_answers(result, model)


def test_an_nvfp4_head():
    blocks = RANDOM.integers(0, 256, (286, 36), np.uint8)
    blocks[:, :4] = 0x38
    head = {"output.weight": (blocks, gguf.GGMLQuantizationType.NVFP4)}
    head |= {"output.scale": np.array([0.03]), "output.input_scale": np.array([1.0])}
    model = tiny_model("tiny.gguf", "llama", tied=False, changed=head)
    assert_same_answers(converted(model, "f16"), model)


def test_a_model_from_f8():
    assert_same_answers(converted(MODELS / "f8.gguf", "q8_0"), converted(MODELS / "f8.gguf", "f32"))


@pytest.mark.parametrize("dtype", ["bf16", "q8_0"])
def test_an_adapter(dtype):
    model = tiny_model("tiny.gguf", "llama", tied=True)
    pair = {"lora_a": RANDOM.normal(0, 0.2, (32, 64)), "lora_b": RANDOM.normal(0, 0.2, (96, 32))}
    keys = {"general.type": "adapter", "adapter.type": "lora", "adapter.lora.alpha": 32.0}
    tensors = {f"blk.0.ffn_up.weight.{half}": values.astype(np.float16) for half, values in pair.items()}
    adapter = write("lora.gguf", "llama", {}, keys, tensors)
    result = converted(adapter, dtype)
    assert set(types_in(result).values()) == {dtype.upper()}
    expected = llama_cpp.last_logits(model, "hello", "--lora", adapter)
    assert np.linalg.norm(llama_cpp.last_logits(model, "hello") - expected) > 0.1 * np.linalg.norm(expected)
    assert_close(llama_cpp.last_logits(model, "hello", "--lora", result), expected, 0.03)


def projector(kind, settings, keys, matrices, vectors):
    """One encoder layer of width 64, under the prefix that `matrices` start with."""
    layer = next(iter(matrices))[0] + ".blk.0."
    matrices |= {layer + name: (64, 64) for name in ("attn_q", "attn_k", "attn_v", "attn_out", "ffn_up", "ffn_down")}
    tensors = {f"{name}.weight": RANDOM.normal(0, 0.1, shape).astype(np.float16) for name, shape in matrices.items()}
    vectors |= {f"{layer}{name}.{part}": 64 for name in ("ln1", "ln2") for part in ("weight", "bias")}
    tensors |= {name: RANDOM.normal(0, 1, shape) for name, shape in vectors.items()}
    settings |= {"embedding_length": 64, "feed_forward_length": 64, "projection_dim": 64, "block_count": 1}
    settings |= {"attention.head_count": 4, "attention.layer_norm_epsilon": 1e-5}
    keys |= {f"clip.has_{kind}_encoder": True} | {f"clip.{kind}.{key}": value for key, value in settings.items()}
    return write("mmproj.gguf", "clip", {}, keys, tensors)


def audio_projector():
    with wave.open("input.wav", "wb") as sound:
        sound.setparams((1, 2, 16000, 0, "NONE", ""))
        sound.writeframes(RANDOM.integers(-999, 999, 16000, np.int16).tobytes())
    matrices = {"a.conv1d.1": (64, 128, 3), "a.conv1d.2": (64, 64, 3), "mm.a.fc": (64, 64)}
    vectors = {"a.conv1d.1.bias": (64, 1), "a.conv1d.2.bias": (64, 1), "a.position_embd.weight": (1500, 64)}
    vectors |= dict.fromkeys(["mm.a.fc.bias", "a.blk.0.attn_q.bias", "a.blk.0.attn_v.bias"], 64)
    keys = {"clip.projector_type": "qwen2a"}
    return projector("audio", {"num_mel_bins": 128}, keys, matrices, vectors), "--audio", "input.wav"


def vision_projector():
    Path("input.ppm").write_bytes(b"P6 64 64 255\n" + RANDOM.bytes(3 * 64 * 64))
    matrices = {"v.patch_embd": (64, 3, 8, 8), "mm.input_projection": (64, 64)}
    vectors = {"v.position_embd.weight": (64, 64), "mm.soft_emb_norm.weight": 64}
    settings = {"image_size": 64, "patch_size": 8, "image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    return projector("vision", settings, {"clip.projector_type": "gemma3"}, matrices, vectors), "--image", "input.ppm"


@pytest.mark.parametrize("dtype", ["f32", "bf16", "q8_0"])
@pytest.mark.parametrize("make", [audio_projector, vision_projector])
def test_a_projector(make, dtype):
    original, *media = make()
    model = tiny_model("tiny.gguf", "llama", tied=True, settings={"context_length": 2048})
    for each in (original, converted(original, dtype)):
        words = ["-m", model, "--mmproj", each, *media, "-p", "hello", "-n", 1, "--chat-template", "chatml"]
        llama_cpp.call("llama-mtmd-cli", *words, stdin=subprocess.DEVNULL)
