"""Other programs read what gguf64 writes, and agree with what it prints."""

from pathlib import Path

import llama_cpp
import numpy as np
import pytest
import torch
from model_files import Tensor, assert_same_bits, write_gguf
from program import CASES, TINY_MODEL, TYPES_MODEL, VECTORS, report, run
from safetensors.numpy import load_file
from safetensors.torch import load_file as load_torch
from writers import tiny_model

import gguf

PROMPT = "The capital of France is"


@pytest.mark.parametrize("kind", ["Q2_K", "Q3_K_M", "Q4_K_M", "Q5_1", "Q6_K", "IQ4_XS", "BF16"])
def test_a_real_model_has_the_gguf_packages_values(smollm, kind):
    model = llama_cpp.quantize(smollm[0], kind)
    run("dequantize", model, "-o", "values.safetensors")
    actual = load_file("values.safetensors")
    for tensor in gguf.GGUFReader(model).tensors:
        assert_same_bits(actual.pop(tensor.name), gguf.dequantize(tensor.data, tensor.tensor_type))
    assert not actual
    Path("values.safetensors").unlink()


def test_f8_is_pytorchs():
    model = write_gguf("m.gguf", [Tensor("t", "F8_E4M3", (256,), {0: bytes(range(256))})])
    run("copy", model, "-o", "stored.safetensors")
    run("dequantize", model, "-o", "values.npy")
    np.testing.assert_array_equal(np.load("values.npy"), load_torch("stored.safetensors")["t"].float().numpy())


def test_safetensors_loads_every_type_and_shape():
    run("dequantize", TYPES_MODEL, "--dtype", "bf16", "-o", "types.safetensors")
    loaded = load_torch("types.safetensors")
    for tensor in gguf.GGUFReader(VECTORS / "types-as-f32.gguf").tensors:
        expected = torch.tensor(tensor.data)
        assert torch.equal(loaded[tensor.name], expected.bfloat16() if expected.dtype == torch.float32 else expected)
    run("dequantize", CASES / "empty-tensor.gguf", "-o", "empty.safetensors")
    assert load_file("empty.safetensors")["marker"].shape == (0,)


@pytest.mark.parametrize("words", ["dequantize --dtype f16", "dequantize --dtype bf16", "copy --dtype q8_0"])
def test_llama_cpp_runs_a_converted_model(smollm, words):
    run(*words.split(), llama_cpp.quantize(smollm[0], "Q4_K_M"), "-o", "converted.gguf")
    assert "Paris" in llama_cpp.continuation("converted.gguf", PROMPT)


@pytest.mark.parametrize(
    ("architecture", "options"),
    [("gpt2", {"biases": "norm|attn|ffn"}), ("llama", {"settings": {"expert_count": 4, "expert_used_count": 2}})],
)
def test_llama_cpp_runs_models_with_spared_matrices(architecture, options):
    model = tiny_model("tiny.gguf", architecture, tied=True, **options)
    run("dequantize", model, "--dtype", "f16", "-o", "converted.gguf")
    np.testing.assert_allclose(
        llama_cpp.last_logits("converted.gguf", "hello"), llama_cpp.last_logits(model, "hello"), atol=0.02
    )


def test_llama_cpp_runs_merged_shards(smollm):
    llama_cpp.call("llama-gguf-split", "--split-max-tensors", 100, smollm[0], "part")
    run("copy", "part-00002-of-00003.gguf", "-o", "merged.gguf")
    assert report("diff", "merged.gguf", smollm[0])["same"]
    assert "Paris" in llama_cpp.continuation("merged.gguf", PROMPT)


@pytest.mark.parametrize("algorithms", ["xxh64", "sha1", "sha256", "uuid", "xxh64,sha1,sha256,uuid"])
def test_serial_hashes_are_llama_gguf_hashs(algorithms):
    flags = [f"--{name}" for name in algorithms.split(",")]
    assert run("checksum", TINY_MODEL, "--algo", algorithms).text == llama_cpp.call(
        "llama-gguf-hash", *flags, TINY_MODEL
    )
    total = llama_cpp.call("llama-gguf-hash", *flags, "--no-layer", TINY_MODEL)
    assert run("checksum", TINY_MODEL, "--algo", algorithms, "--total").text == total


@pytest.mark.parametrize("flags", [["--all", "--uuid"], ["--no-layer"]])
def test_a_set_checks_against_llama_gguf_hash_of_each_shard(flags):
    llama_cpp.call("llama-gguf-split", "--split-max-tensors", 4, TINY_MODEL, "part")
    shards = sorted(Path().glob("part-*.gguf"))
    joined = "".join(llama_cpp.call("llama-gguf-hash", *flags, shard) for shard in shards)
    run("checksum", shards[0], "--check", "-", input=joined.encode())
