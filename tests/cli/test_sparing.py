"""A whole GGUF model keeps the types that llama.cpp needs. tests/interop runs it on such outputs."""

import numpy as np
import pytest
from model_files import Tensor, floats, plain, write_gguf
from program import MODELS, TINY_MODEL, report, run, types_in

MATRIX = np.ones((2, 32), np.float16)


def converted(model, dtype, *options):
    run("copy", model, "--dtype", dtype, "-o", "out.gguf", "--force", *options)
    return types_in("out.gguf")


def keys_of(model):
    return report("info", model)["metadata"]


def test_a_whole_model_spares_what_llama_cpp_needs():
    tensors = [plain(name, MATRIX) for name in ("blk.0.attn_q.weight", "blk.0.ffn_gate_inp.weight")]
    tensors += [plain("bias", MATRIX[0]), floats("kept.weight", MATRIX), plain("ids", np.ones((2, 32), np.int32))]
    model = write_gguf("m.gguf", tensors, {"general.file_type": 1, "split.count": 0, "name": "x"})
    assert "spared" in run("dequantize", model, "--dtype", "bf16", "-o", "out.gguf").stderr
    assert list(types_in("out.gguf").values()) == ["BF16", "F32", "F32", "F32", "I32"]
    assert keys_of("out.gguf") == {"general.file_type": 32, "name": "x"}
    assert report("validate", "out.gguf")["findings"] == []
    assert converted(model, "bf16", "-t", "bias") == {"bias": "BF16"}


def test_only_no_spare_or_a_narrower_selection_turns_it_off():
    assert converted(TINY_MODEL, "f16", "-t", "*") == converted(TINY_MODEL, "f16")
    assert set(converted(TINY_MODEL, "f16", "--no-spare").values()) == {"F16"}


def test_integers_are_not_for_llama_cpp():
    assert not run("copy", TINY_MODEL, "--dtype", "i32", "-o", "out.gguf").stderr
    assert set(types_in("out.gguf").values()) == {"I32"}


@pytest.mark.parametrize("dtype", ["f32", "f16", "bf16", "q8_0"])
def test_a_projectors_convolution_kernels(dtype):
    assert converted(MODELS / "audio-projector.gguf", dtype) == {
        "a.conv1d.1.weight": "F16",
        "a.conv1d.1.bias": "F32",
        "mm.a.fc.weight": dtype.upper(),
    }
    tensors = [plain("mm.0.weight", np.ones((2, 2, 32, 32), np.float16)), Tensor("mm.1.weight", "BF16", (32, 32, 2, 2))]
    tensors += [plain("mm.input_projection.weight", MATRIX)]
    *kernels, transposed = converted(write_gguf("m.gguf", tensors, {"general.architecture": "clip"}), dtype).values()
    assert kernels == ["F16", "F16" if dtype == "f16" else "F32"]
    assert transposed != "Q8_0"


def test_a_kept_kernel_does_not_keep_the_rest_of_an_f32_projector():
    run("dequantize", MODELS / "audio-projector.gguf", "-o", "f32.gguf")
    assert converted("f32.gguf", "q8_0")["mm.a.fc.weight"] == "Q8_0"


def test_an_adapters_matrices_are_converted():
    assert list(converted(MODELS / "lora.gguf", "q8_0").values()) == ["Q8_0"] * 4
    assert keys_of("out.gguf")["general.file_type"] == 7


def test_the_label_is_a_type_that_the_file_has():
    model = write_gguf("m.gguf", [plain("odd.weight", MATRIX.T)])
    assert converted(model, "q8_0") == {"odd.weight": "F16"}
    assert keys_of("out.gguf") == {"general.file_type": 1}


def test_a_new_type_drops_the_importance_matrixs_keys():
    model = write_gguf("m.gguf", [plain("x.weight", MATRIX)], {"quantize.imatrix.file": "old.dat"})
    converted(model, "q8_0")
    assert "quantize.imatrix.file" not in keys_of("out.gguf")
    run("copy", model, "-o", "same.gguf")
    assert keys_of("same.gguf") == keys_of(model)


@pytest.mark.parametrize(
    ("architecture", "name", "kind"),
    [
        ("llama", "blk.0.engram_gate.weight", "F32"),
        ("llama", "blk.0.indexer.q_proj.weight", "F32"),
        ("llama", "blk.0.time_mix_a1.weight", "F32"),
        ("clip", "a.blk.0.conv_dw.weight", "F32"),
        ("limite", "blk.0.attn_gate.weight", "F32"),
        ("qwen35", "blk.0.attn_gate.weight", "Q8_0"),
        ("glm5-next", "blk.0.attn_k_b.weight", "F32"),
        ("deepseek2", "blk.0.attn_k_b.weight", "Q8_0"),
        ("metis16", "cont_head.weight", "F32"),
    ],
)
def test_names_that_llama_quantize_leaves_alone(architecture, name, kind):
    model = write_gguf("m.gguf", [plain(name, MATRIX)], {"general.architecture": architecture})
    assert converted(model, "q8_0") == {name: kind}
