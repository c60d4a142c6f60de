from pathlib import Path

import numpy as np
import pytest
from model_files import Tensor, assert_same_bits, floats, plain, random_q8, read_safetensors, write_gguf
from program import CASES, TINY_MODEL, TYPES_MODEL, VECTORS, files_here, refusal, report, run


def exported(model, *options):
    run("dequantize", model, "-o", "out.safetensors", "--force", *options)
    return read_safetensors("out.safetensors")


@pytest.mark.parametrize("dtype", ["f32", "f16", "bf16"])
def test_every_type_gives_ggmls_values(device, dtype):
    expected = (VECTORS / f"types.{dtype}.b3").read_text()
    assert run("dequantize", TYPES_MODEL, "--dtype", dtype, "--checksum").text == expected
    run("dequantize", TYPES_MODEL, "--dtype", dtype, "--no-spare", "-o", "out.gguf", "--memory", "20KiB")
    assert run("checksum", "out.gguf", "--device", "cpu").text == expected


def test_every_format_holds_the_same_values(device):
    tensor, values = random_q8("q", (64, 3, 2))
    model = write_gguf("m.gguf", [tensor])
    assert_same_bits(exported(model)["q"], values)
    for name in ("out.npy", "out.bin", "out.txt"):
        run("dequantize", model, "-o", name)
    assert_same_bits(np.load("out.npy"), values)
    assert Path("out.bin").read_bytes() == run("dequantize", model, "-o", "-").stdout == values.tobytes()
    assert_same_bits(np.loadtxt("out.txt", np.float32), values.reshape(6, 64))


def test_text_has_the_shortest_digits():
    tensors = [floats("a", [[0.1, -0.0], [np.nan, -np.inf]]), plain("b", np.array([2**63 - 1])), floats("empty", [])]
    text = run("dequantize", write_gguf("m.gguf", tensors), "-o", "-", "--format", "text").text
    assert text == "# a\n0.1 -0\nnan -inf\n# b\n9223372036854775807\n# empty\n"


@pytest.mark.parametrize(
    ("text", "index"),
    [
        (":,0:2", np.s_[:, :2]),
        ("5:-7", np.s_[..., 5:-7]),
        ("-3:,1:,-1:", np.s_[-1:, 1:, -3:]),
        ("9:2", np.s_[..., 9:2]),
        (":999", np.s_[:]),
    ],
)
def test_slices_are_pythons(text, index):
    tensor, values = random_q8("q", (64, 3, 2))
    assert_same_bits(exported(write_gguf("m.gguf", [tensor]), "--slice", text)["q"], values[index])


def test_odd_files_give_their_right_results(device):
    assert [values.tolist() for values in exported(CASES / "alignment-16.gguf").values()] == [[1, 2, 3, 4]] * 3
    assert exported(CASES / "empty-tensor.gguf")["marker"].shape == (0,)
    assert exported(CASES / "five-dims.gguf")["patch"].shape == (4, 3, 1, 2, 2)
    assert [len(name) for name in exported(CASES / "long-names.gguf")] == [71, 71]
    assert [values.shape for values in exported(CASES / "comfy-shape.gguf").values()] == [(8, 64)]
    swapped = exported(CASES / "big-endian.gguf")
    assert (swapped["a"].tolist(), swapped["q"].ravel().tolist()) == ([1, 2, 3, 4], [i / 2 for i in range(32)])
    scaled = exported(CASES / "nvfp4-scale.gguf", "-t", "x.weight")
    assert {name: values.ravel().tolist() for name, values in scaled.items()} == {"x.weight": [0.5] * 64 + [2] * 64}
    assert list(exported(CASES / "truncated.gguf", "-t", "a")) == ["a"]
    assert len(exported(CASES / "unknown-type.gguf", "-x", "fork")) == 1


@pytest.mark.parametrize(
    ("case", "status"),
    [
        ("truncated", 1),
        ("overlap", 1),
        ("duplicate-tensor", 1),
        ("size-wraps", 1),
        ("unknown-type", 3),
        ("lonely-00001-of-00002", 1),
    ],
)
def test_unsound_tensors_make_no_file(case, status):
    refusal("dequantize", CASES / f"{case}.gguf", "-o", "out.raw", status=status)
    assert files_here() == []


def test_overflow_names_the_tensor_and_a_remedy(device):
    model = write_gguf("m.gguf", [floats("fine", [1]), floats("large", [1e6])])
    message = refusal("dequantize", model, "--dtype", "f16", "-o", "out.raw", status=1)
    assert "'large'" in message
    assert "bf16" in message
    assert files_here() == ["m.gguf"]


def test_f8_is_a_plain_type(device):
    stored = np.uint8([[0x00, 0x01, 0x38], [0x7E, 0x80, 0xFF]])
    model = write_gguf("m.gguf", [Tensor("t", 43, (3, 2), {0: stored.tobytes()})])
    assert_same_bits(exported(model)["t"], np.float32([[0, 2**-9, 1], [448, -0.0, np.nan]]))
    assert run("copy", model, "--permute", "1,0", "-o", "-").stdout == stored.T.tobytes()
    assert run("copy", model, "--slice", "2:", "-o", "-", "--format", "text").text == "# t\n1\nnan\n"
    assert b'"dtype":"F8_E4M3"' in run("copy", model, "-o", "-", "--format", "safetensors").stdout
    assert "npy has no F8_E4M3" in refusal("copy", model, "-o", "out.npy", status=2)
    assert report("validate", model, status=1)["findings"][0]["first"] == [2, 1]


def test_gguf_keeps_comfyuis_shape_unless_a_view_changes_it():
    run("dequantize", CASES / "comfy-shape.gguf", "-o", "same.gguf")
    assert report("diff", CASES / "comfy-shape.gguf", "same.gguf")["same"]
    run("dequantize", CASES / "comfy-shape.gguf", "--slice", ":,:2", "-o", "part.gguf")
    info = report("info", "part.gguf")
    assert info["tensors"][0]["shape"] == [64, 2]
    assert not any(key.startswith("comfy") for key in info["metadata"])


def test_padding_is_zeros(device):
    model = write_gguf("m.gguf", [floats("large", np.full(5000, 7)), floats("small", [7]), Tensor("scalar", "F32", ())])
    run("dequantize", model, "-o", "out.gguf")
    assert Path("out.gguf").read_bytes()[-60:] == bytes(60)
    assert run("dequantize", model, "-o", "-", "--format", "gguf").stdout == Path("out.gguf").read_bytes()


@pytest.mark.parametrize(
    "words",
    [
        "",
        "-o out.xyz",
        "-o out.npy",
        "-o out.raw --checksum",
        "-o out.raw --dtype q8_0",
        "-o out.raw --slice 1",
        "-o out.raw --slice :,:,:",
        "-t output_norm.weight --dtype bf16 -o out.npy",
        "-o out.raw --part 3/2",
        "-o out.raw -j 0",
        "-o out.raw --memory lots",
        "-o out.raw --device tpu",
        "-o out.raw --format zip",
        "-o out.raw --unknown",
        "-o out --format hf -t token_embd.weight",
        "-o - --format hf",
        "-o out.raw extra.gguf",
        "-t output_norm.weight -o out --format npy --shard-size 1GB",
        "-o out --format gguf --no-tokenizer",
    ],
)
def test_usage_errors(words):
    refusal("dequantize", TINY_MODEL, *words.split(), status=2)
    assert files_here() == []


@pytest.mark.parametrize(
    ("words", "idle"),
    [
        ("dequantize --checksum --force", "--force"),
        ("dequantize -o out.safetensors --no-spare", "--no-spare"),
        ("copy -o out.gguf --no-spare", "--no-spare"),
        ("info --key general.name -t token_embd.weight", "--tensor"),
    ],
)
def test_an_option_without_effect_gets_a_warning(words, idle):
    assert f"{idle} has no effect" in run(*words.split(), TINY_MODEL).stderr


def test_a_name_that_matches_nothing_shows_near_ones():
    assert "token_embd.weight" in refusal("dequantize", TINY_MODEL, "-t", "token_emb", "--checksum", status=2)


def test_a_name_is_exact_before_it_is_a_glob():
    model = write_gguf("m.gguf", [floats(name, [1]) for name in ("[ab]", "a", "b", "c,d")])
    assert list(exported(model, "-t", "[ab]", "-t", "c,d")) == ["[ab]", "c,d"]
    assert list(exported(model, "-t", "?", "-x", "b")) == ["a"]


@pytest.mark.parametrize(
    "words",
    [
        "--top 0",
        "--top -1",
        "--top 0x10",
        "--memory 0MiB",
        "--memory -1",
        "--memory 5XB",
        "--threads x",
        "--slice a",
        "--part 0/2",
    ],
)
def test_a_bad_value_names_its_option_and_itself(words):
    message = refusal("argsort", TINY_MODEL, "--checksum", *words.split(), status=2)
    assert all(word in message for word in words.split())


@pytest.mark.parametrize("tolerance", ["-0.1", "nan", "", "1%"])
def test_a_tolerance_is_a_number_of_zero_or_more(tolerance):
    assert "--tolerance" in refusal("diff", TINY_MODEL, TINY_MODEL, "--tolerance", tolerance, status=2)


def test_numbers_are_decimal_and_sizes_take_units():
    words = ["argsort", TINY_MODEL, "--checksum", "--top"]
    assert run(*words, "010", "-j", "08", "--memory", "09 mib").text == run(*words, 10, "-j", 10**10).text


def test_a_name_that_looks_like_anothers_json_is_still_its_own():
    names = ["a\nb", '"a\\nb"']
    assert list(exported(write_gguf("m.gguf", [floats(name, [1]) for name in names]))) == names
