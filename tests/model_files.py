"""Writes GGUF files, sound or not, and reads safetensors, without any code of the program's."""

import json
import math
import re
import struct
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from program import ROOT

# Name: id, values and bytes of a block.
TABLE = re.findall(r"TYPE\((\w+), +(\d+), +(\d+), +(\d+), (\d), \d\)", (ROOT / "kernels/formats/types.hpp").read_text())
TYPES = {name: tuple(map(int, numbers)) for name, *numbers, _ in TABLE}
ROW_SCALE_BYTES = {name: int(size) for name, *_, size in TABLE}
PLAIN = {"F16": "<f2", "F32": "<f4", "F64": "<f8", "I8": "i1", "I16": "<i2", "I32": "<i4", "I64": "<i8"}
VALUE_CODES = ["B", "b", "H", "h", "I", "i", "f", "?", "string", "array", "Q", "q", "d"]


@dataclass
class Tensor:
    name: str | bytes
    type: str | int
    shape: tuple  # Row length first.
    pieces: dict = field(default_factory=dict)  # Bytes by offset; the rest is a hole.
    offset: int | None = None

    @property
    def size(self):
        _, values, size = TYPES.get(self.type, (0, 1, 1))
        return math.prod(self.shape) // values * size + math.prod(self.shape[1:]) * ROW_SCALE_BYTES.get(self.type, 0)


def plain(name, array):
    array = np.asarray(array)
    kind = next(kind for kind, dtype in PLAIN.items() if array.dtype == dtype)
    return Tensor(name, kind, array.shape[::-1], {0: array.tobytes()})


def floats(name, values):
    return plain(name, np.asarray(values, np.float32))


def random_q8(name, shape, seed=0):
    """The tensor, and its values."""
    random = np.random.default_rng(seed)
    blocks = np.zeros(math.prod(shape) // 32, [("scale", "<f2"), ("codes", "i1", 32)])
    blocks["scale"] = random.uniform(0.001, 1, len(blocks))
    blocks["codes"] = random.integers(-128, 128, (len(blocks), 32))
    values = blocks["codes"] * blocks["scale"].astype(np.float32)[:, None]
    return Tensor(name, "Q8_0", shape, {0: blocks.tobytes()}), values.reshape(shape[::-1])


def typed(value):
    """A metadata value as (code, value). A tuple is one already."""
    codes = {bool: "?", int: "I", float: "f", str: "string", bytes: "string", list: "array"}
    return value if isinstance(value, tuple) else (codes[type(value)], value)


def write_gguf(path, tensors=(), keys=(), version=3, order="<", alignment=32):
    def pack(code, *values):
        return struct.pack(order + code, *values)

    count = "I" if version == 1 else "Q"

    def encode(code, value):
        if code == "string":
            text = value.encode() if isinstance(value, str) else value
            return pack(count, len(text)) + text
        if code == "array":
            items = [typed(item) for item in value]
            start = pack("I" + count, VALUE_CODES.index(items[0][0]) if items else 0, len(items))
            return start + b"".join(encode(*item) for item in items)
        return pack(code, value)

    keys = list(keys.items() if isinstance(keys, dict) else keys)
    keys += [("general.alignment", alignment)] * (alignment != 32)
    parts = [b"GGUF", pack("I" + 2 * count, version, len(tensors), len(keys))]
    for key, value in keys:
        parts += [encode("string", key), pack("I", VALUE_CODES.index(typed(value)[0])), encode(*typed(value))]
    end, pieces = 0, {}
    for tensor in tensors:
        offset = end if tensor.offset is None else tensor.offset
        parts += [
            encode("string", tensor.name),
            pack("I" + count * len(tensor.shape), len(tensor.shape), *tensor.shape),
        ]
        parts += [pack("IQ", TYPES.get(tensor.type, [tensor.type])[0], offset)]
        pieces |= {offset + at: data for at, data in tensor.pieces.items() if data}
        end = max(end, offset + tensor.size + -tensor.size % alignment)
    header = b"".join(parts)
    header += bytes(-len(header) % alignment)
    with Path(path).open("wb") as file:
        file.write(header)
        for at, data in pieces.items():
            file.seek(len(header) + at)
            file.write(data)
        file.truncate(len(header) + end)
    return Path(path)


def write_shards(prefix, groups, keys=()):
    total = sum(map(len, groups))
    return [
        write_gguf(
            f"{prefix}-{number + 1:05}-of-{len(groups):05}.gguf",
            tensors,
            (dict(keys) if number == 0 else {})
            | {"split.no": ("H", number), "split.count": ("H", len(groups)), "split.tensors.count": ("i", total)},
        )
        for number, tensors in enumerate(groups)
    ]


def read_safetensors(path):
    """BF16 comes as its bits."""
    data = np.memmap(path, np.uint8, "r")
    start = 8 + int(data[:8].view("<u8")[0])
    table = json.loads(data[8:start].tobytes())
    assert table.pop("__metadata__") == {"format": "pt"}
    assert start + max((entry["data_offsets"][1] for entry in table.values()), default=0) == len(data)
    return {
        name: data[start:][slice(*entry["data_offsets"])].view(PLAIN.get(entry["dtype"], "<u2")).reshape(entry["shape"])
        for name, entry in table.items()
    }


def assert_same_bits(actual, expected):
    expected = np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert (actual.tobytes() == expected.tobytes()) is True


def write_exportable(path, vocabulary_size=4, keys=()):
    """The least that --format hf takes. Its embeddings are a hole, with rows of 4096."""
    names = ["attn_norm", "ffn_norm", "attn_qkv", "attn_output", "ffn_up", "ffn_down"]
    tensors = [Tensor("token_embd.weight", "Q8_0", (4096, vocabulary_size)), floats("output_norm.weight", [1])]
    tensors += [floats(f"blk.0.{name}.weight", [1]) for name in names]
    settings = dict.fromkeys(
        [
            "block_count",
            "context_length",
            "feed_forward_length",
            "attention.head_count",
            "attention.layer_norm_rms_epsilon",
        ],
        1,
    )
    header = {f"phi3.{key}": value for key, value in settings.items()} | {
        "general.architecture": "phi3",
        "phi3.embedding_length": 4096,
    }
    return write_gguf(path, tensors, header | dict(keys))
