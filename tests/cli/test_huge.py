"""Every command on sparse tensors past 2^32 values, with marked blocks wherever a narrowed index would wrap."""

import math
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from model_files import TYPES, Tensor, assert_same_bits, read_safetensors, write_gguf
from program import TYPES_MODEL, VECTORS, command, report, run

huge = pytest.mark.huge


class Marked:
    """A model whose tensor `t` is zeros, but for blocks from the vectors."""

    def __init__(self, kind, shape):
        self.kind, self.shape, self.count = kind, shape, math.prod(shape)
        _, self.block_values, self.block_bytes = TYPES[kind]
        stored = run("copy", TYPES_MODEL, "-t", kind, "-o", "-", "--device", "cpu").stdout
        decoded = np.frombuffer(
            run("copy", VECTORS / "types-as-f32.gguf", "-t", kind, "-o", "-", "--device", "cpu").stdout, np.float32
        )
        blocks = self.count // self.block_values
        edges = {2**bits // unit for bits in (31, 32) for unit in (self.block_values, self.block_bytes)} | {blocks - 1}
        places = sorted({edge + step for edge in edges for step in (-1, 0, 1) if edge + step < blocks})
        picks = {place: i % (len(decoded) // self.block_values) for i, place in enumerate(places)}
        self.pieces = {
            place * self.block_bytes: stored[i * self.block_bytes :][: self.block_bytes] for place, i in picks.items()
        }
        self.indices = np.concatenate([place * self.block_values + np.arange(self.block_values) for place in places])
        self.values = np.concatenate([decoded.reshape(-1, self.block_values)[i] for i in picks.values()])
        self.path = write_gguf("m.gguf", [Tensor("t", kind, shape, self.pieces)])

    def coordinates(self, index):
        return [int(at) for at in np.unravel_index(index, self.shape[::-1])][::-1]

    def with_bad_last_block(self):
        last = (self.count // self.block_values - 1) * self.block_bytes
        nan = struct.pack("<e", np.nan) * (self.block_bytes // 2)
        return write_gguf("bad.gguf", [Tensor("t", self.kind, self.shape, self.pieces | {last: nan})])

    def marked_rows(self):
        """The --slice of each, and its values."""
        length = self.shape[0]
        for row in np.unique(self.indices // length):
            values, inside = np.zeros(length, np.float32), self.indices // length == row
            values[self.indices[inside] % length] = self.values[inside]
            yield ",".join([":", *(f"{at}:{at + 1}" for at in self.coordinates(row * length)[1:])]), values


Q8 = ("Q8_0", (65536, 65537))
EXPERTS = ("IQ1_S", (2048, 7168, 256))
LARGEST = ("Q2_K", (256, 384016682))
SMALLEST_PAST_2_TO_32 = ("IQ1_S", (65536, 65537))


@pytest.fixture(autouse=True)
def without_leftovers():
    yield
    for path in Path().iterdir():
        path.unlink()


def b3sum_of(*words):
    if not shutil.which("b3sum"):
        pytest.skip("b3sum is not installed")
    with subprocess.Popen(command(*words), stdout=subprocess.PIPE) as writer:
        digest = subprocess.run(
            ["b3sum", "--no-names"], stdin=writer.stdout, capture_output=True, text=True
        ).stdout.strip()
    assert writer.returncode == 0
    return digest


@pytest.mark.parametrize("tensor", [Q8, EXPERTS, LARGEST], ids=str)
def test_slices(tensor):
    marked = Marked(*tensor)
    for text, expected in marked.marked_rows():
        assert np.array_equal(
            np.frombuffer(run("dequantize", marked.path, "--slice", text, "-o", "-").stdout, np.float32), expected
        )
        order = np.frombuffer(run("argsort", marked.path, "--slice", text, "-o", "-").stdout, np.int32)
        assert np.array_equal(order, np.argsort(expected, kind="stable"))


@pytest.mark.parametrize(
    "tensor", [SMALLEST_PAST_2_TO_32, pytest.param(Q8, marks=huge), pytest.param(EXPERTS, marks=huge)], ids=str
)
def test_stats_and_validate(device, tensor):
    marked = Marked(*tensor)
    stats = report("stats", marked.path)["total"]
    assert (stats["count"], stats["zeros"]) == (marked.count, marked.count - np.count_nonzero(marked.values))
    assert (stats["min"], stats["max"]) == (marked.values.min(), marked.values.max())
    finding = report("validate", marked.with_bad_last_block(), status=1)["findings"][0]
    assert (finding["code"], finding["first"]) == ("non-finite", marked.coordinates(marked.count - marked.block_values))


@huge
@pytest.mark.parametrize("tensor", [Q8, EXPERTS], ids=str)
def test_diff_and_the_largest_weights(device, tensor):
    marked = Marked(*tensor)
    [pair] = report("diff", marked.path, marked.with_bad_last_block(), status=1)["tensors"]
    assert (pair["count"], pair["first"]) == (
        marked.block_values,
        marked.coordinates(marked.count - marked.block_values),
    )
    run("argsort", marked.path, "--flat", "--abs", "--top", 100, "-o", "top.npy")
    assert_same_bits(np.load("top.npy"), marked.indices[np.argsort(-np.abs(marked.values), kind="stable")[:100]])


@huge
@pytest.mark.parametrize("tensor", [Q8, EXPERTS], ids=str)
def test_digests_are_b3sums(tensor):
    model = Marked(*tensor).path
    assert run("checksum", model).text[:64] == b3sum_of("copy", model, "-o", "-")
    assert run("checksum", model, "--values").text[:64] == b3sum_of("dequantize", model, "-o", "-")


@huge
@pytest.mark.parametrize("tensor", [Q8, EXPERTS, LARGEST], ids=str)
def test_both_devices_give_the_same_digests(gpu, tensor):
    model = Marked(*tensor).path
    part = ["--slice", ":,16000000:18000000"] if tensor == LARGEST else []
    jobs = ["dequantize", "copy", "copy --dtype q4_0", "argsort --top 2"]
    for words in jobs:
        on_cpu, on_gpu = (
            run(*words.split(), *part, model, "--checksum", "--device", device).text for device in ("cpu", "cuda")
        )
        assert on_cpu == on_gpu, words


@huge
def test_a_transpose_across_the_whole_tensor(device):
    marked = Marked(*Q8)
    run("copy", marked.path, "--slice", "-64:", "--permute", "1,0", "--dtype", "f32", "-o", "out.npy")
    expected, inside = np.zeros((64, 65537), np.float32), marked.indices % 65536 >= 65536 - 64
    expected[marked.indices[inside] % 64, marked.indices[inside] // 65536] = marked.values[inside]
    assert np.array_equal(np.load("out.npy"), expected)


@huge
@pytest.mark.parametrize("name", ["out.npy", "out.safetensors"])
def test_outputs_past_4_gib_load(name):
    marked = Marked(*Q8)
    run("dequantize", marked.path, "--dtype", "f16", "-o", name)
    values = np.load(name, mmap_mode="r") if name == "out.npy" else read_safetensors(name)["t"]
    assert values.shape == (65537, 65536)
    assert_same_bits(np.array(values.reshape(-1)[marked.indices]), marked.values.astype(np.float16))
    if name == "out.safetensors":
        with pytest.importorskip("safetensors").safe_open(name, "numpy") as file:
            assert np.array_equal(file.get_slice("t")[65536:], values[65536:])


@huge
def test_a_gguf_past_4_gib_is_the_same_model():
    marked = Marked(*Q8)
    run("copy", marked.path, "-o", "out.gguf")
    assert subprocess.run(["cmp", marked.path, "out.gguf"]).returncode == 0
