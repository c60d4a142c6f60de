from pathlib import Path

import numpy as np
import pytest
from model_files import assert_same_bits, floats, plain, random_q8, write_gguf, write_shards
from program import CASES, TYPES_MODEL, VECTORS, refusal, report, run


def result(command, model, *options):
    run(command, model, "-o", "out.npy", "--force", *options)
    return np.load("out.npy")


def test_copy_keeps_stored_bytes(device):
    run("copy", TYPES_MODEL, "-o", "out.gguf")
    assert Path("out.gguf").read_bytes() == TYPES_MODEL.read_bytes()


def test_copy_merges_shards():
    tensors = [floats(name, [i]) for i, name in enumerate("abc")]
    shards = write_shards("m", [[], tensors[:2], tensors[2:]], {"name": "x"})
    run("copy", shards[2], "-o", "merged.gguf")
    assert Path("merged.gguf").read_bytes() == write_gguf("whole.gguf", tensors, {"name": "x"}).read_bytes()


def test_slice_comes_before_permute_and_dtype(device):
    tensor, values = random_q8("q", (96, 5, 4))
    actual = result(
        "copy", write_gguf("m.gguf", [tensor]), "--slice", "3:70,:,1:", "--permute", "2,0,1", "--dtype", "i32"
    )
    assert_same_bits(actual, values[1:, :, 3:70].transpose(1, 2, 0).astype(np.int32))


def test_a_transpose_far_larger_than_memory(device):
    tensor, values = random_q8("q", (2048, 1500))
    actual = result("copy", write_gguf("m.gguf", [tensor]), "--permute", "1,0", "--dtype", "f16", "--memory", "1MiB")
    assert_same_bits(actual, values.T.astype(np.float16))


def test_a_view_of_whole_blocks_needs_no_dtype():
    tensor, values = random_q8("q", (96, 5, 4))
    model = write_gguf("m.gguf", [tensor])
    run("copy", model, "--slice", "32:", "--permute", "0,2,1", "-o", "out.gguf")
    assert report("info", "out.gguf")["tensors"][0]["type"] == "Q8_0"
    assert_same_bits(result("dequantize", "out.gguf"), values[..., 32:].transpose(1, 0, 2))
    for words in (
        "--slice 1: -o x.gguf",
        "--permute 1,0 -o x.gguf",
        "-o x.safetensors",
        "--dtype q4_0 -o x.npy",
        "--permute 1,1 -o x.gguf",
    ):
        refusal("copy", model, *words.split(), status=2)


def test_a_companion_scale_travels_with_its_tensor():
    run("copy", CASES / "nvfp4-scale.gguf", "-t", "x.weight", "-o", "out.gguf")
    assert report("diff", CASES / "nvfp4-scale.gguf", "out.gguf")["same"]
    rank = len(report("info", "out.gguf", "-t", "x.weight")["tensors"][0]["shape"])
    assert "--dtype" in refusal("copy", "out.gguf", "--slice", ":," * (rank - 1) + "1:", "--checksum", status=2)


@pytest.mark.parametrize("kind", ["Q8_0", "Q4_0", "Q4_1", "Q5_0", "Q5_1"])
def test_encoders_give_ggmls_bytes(device, kind):
    expected = run("copy", VECTORS / "encode-expected.gguf", "-t", kind, "-o", "-", "--device", "cpu").stdout
    assert run("copy", VECTORS / "encode.gguf", "--dtype", kind, "-o", "-").stdout == expected


@pytest.mark.parametrize("dtype", ["i32", "q8_0", "iq4_nl"])
def test_nan_does_not_fit(dtype):
    assert "'x'" in refusal(
        "copy", write_gguf("m.gguf", [floats("x", [np.nan] * 32)]), "--dtype", dtype, "--checksum", status=1
    )


def test_argsort_has_torchs_order(device):
    model = write_gguf("m.gguf", [floats("x", [1, np.nan, -0.0, -np.inf, 0, 1, -np.nan, -2])])
    assert_same_bits(result("argsort", model), np.int32([3, 7, 2, 4, 0, 5, 1, 6]))
    assert result("argsort", model, "--order", "desc").tolist() == [1, 6, 0, 5, 2, 4, 7, 3]
    assert result("argsort", model, "--abs", "--top", 4).tolist() == [1, 6, 3, 7]
    assert result("argsort", model, "--top", 99, "--order", "asc").tolist() == [3, 7, 2, 4, 0, 5, 1, 6]


def test_argsort_keeps_the_precision_of_integers():
    assert result("argsort", write_gguf("m.gguf", [plain("x", np.int64([2**62 + 1, 2**62, -(2**63)]))])).tolist() == [
        2,
        1,
        0,
    ]


def test_the_largest_weights_stream_in_bounded_memory(device):
    tensor, values = random_q8("q", (2048, 1500))
    actual = result("argsort", write_gguf("m.gguf", [tensor]), "--flat", "--abs", "--top", 20, "--memory", "1MiB")
    assert actual.tolist() == np.argsort(-np.abs(values.ravel()), kind="stable")[:20].tolist()


@pytest.mark.parametrize("form", ["raw", "text"])
def test_the_best_of_long_rows_stream_into_a_pipe_in_order(device, form):
    tensors, arrays = zip(*(random_q8(name, (2**20 + 4096, 3), seed) for seed, name in enumerate("ab")), strict=True)
    words = ["--top", 5, "--memory", "4MiB", "-j", 4, "-o", "-", "--format", form]
    output = run("argsort", write_gguf("m.gguf", tensors), *words).stdout
    actual = np.frombuffer(output, np.int32) if form == "raw" else np.loadtxt(output.splitlines(), np.int32)
    assert actual.ravel().tolist() == np.argsort(-np.concatenate(arrays), kind="stable")[:, :5].ravel().tolist()


def test_a_permutation_keeps_the_bits_of_nans(device):
    bits = np.arange(0x7C00, 0x7C00 + 12, dtype=np.uint16).reshape(3, 4)
    model = write_gguf("m.gguf", [plain("x", bits.view(np.float16))])
    assert run("copy", model, "--permute", "1,0", "-o", "-").stdout == bits.T.tobytes()
