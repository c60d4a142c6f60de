"""Models to time: real shapes and type mixes, with random weights."""

import functools
import itertools
from collections.abc import Callable
from pathlib import Path

import numpy as np
from model_files import TYPES, Tensor, write_gguf, write_shards

SCALE_OFFSETS = {"Q4_K": (0, 2), "Q6_K": (208,), "Q8_0": (0,)}
FORKS = ("IQ4_K", "IQ4_KS", "IQ2_KT", "IQ4_KS_R4")
POOL_VALUES = 2**24


@functools.cache
def pool(kind: str) -> memoryview:
    """Random values of a type, which every tensor repeats."""
    random = np.random.default_rng(0)
    if kind in FORKS:
        # Wherever a scale lies among these bytes, it is a small normal number.
        return memoryview(random.integers(0x20, 0x3C, POOL_VALUES // 2, np.uint8).tobytes())
    if kind not in SCALE_OFFSETS:
        values = random.normal(0, 0.02, POOL_VALUES).astype(np.float32)
        stored = {"F32": values, "F16": values.astype(np.float16), "BF16": values.view(np.uint16)[1::2]}
        return memoryview(np.asarray(stored[kind]).tobytes())
    _, block_values, block_bytes = TYPES[kind]
    blocks = random.integers(0, 256, (POOL_VALUES // block_values, block_bytes), np.uint8)
    for at in SCALE_OFFSETS[kind]:
        blocks[:, at : at + 2] = random.uniform(1e-5, 2e-4, (len(blocks), 1)).astype(np.float16).view(np.uint8)
    return memoryview(blocks.tobytes())


def tensor(name: str, kind: str, *shape: int) -> Tensor:
    result, data = Tensor(name, kind, shape), pool(kind)
    result.pieces = {at: data[: result.size - at] for at in range(0, result.size, len(data))}
    return result


def llama(path: Path, layers: int, common: str = "Q4_K", finer: str = "Q6_K") -> Path:
    """With 32 layers, Llama 3 8B as Q4_K_M."""
    width, inner, vocabulary = 4096, 14336, 128256
    tensors = [
        tensor("output.weight", finer, width, vocabulary),
        tensor("output_norm.weight", "F32", width),
        tensor("token_embd.weight", common, width, vocabulary),
    ]
    for layer in range(layers):
        mixed = finer if layer % 2 else common
        rows = [
            ("attn_norm", "F32", [width]),
            ("attn_q", common, [width, width]),
            ("attn_k", common, [width, 1024]),
            ("attn_v", mixed, [width, 1024]),
            ("attn_output", common, [width, width]),
            ("ffn_norm", "F32", [width]),
            ("ffn_gate", common, [width, inner]),
            ("ffn_up", common, [width, inner]),
            ("ffn_down", mixed, [inner, width]),
        ]
        tensors += [tensor(f"blk.{layer}.{name}.weight", kind, *shape) for name, kind, shape in rows]
    settings = {
        "block_count": layers,
        "context_length": 8192,
        "embedding_length": width,
        "feed_forward_length": inner,
        "vocab_size": vocabulary,
        "attention.head_count": 32,
        "attention.head_count_kv": 8,
        "attention.layer_norm_rms_epsilon": 1e-5,
    }
    return Path(
        write_gguf(
            path,
            tensors,
            {"general.architecture": "llama"} | {f"llama.{key}": value for key, value in settings.items()},
        )
    )


def small_tensors(count: int) -> list[Tensor]:
    return [tensor(f"t{i}", "Q8_0", 64, 16) for i in range(count)]


def vocabulary(path: Path, tokens: int) -> Path:
    return Path(write_gguf(path, keys={"tokenizer.ggml.tokens": [f"token{i}" for i in range(tokens)]}))


def odd_rows(path: Path) -> Path:
    shapes = itertools.islice(itertools.cycle([(172, 30011), (4097, 1259), (50257, 103)]), 48)
    return Path(write_gguf(path, [tensor(f"t{i}", "F16", *shape) for i, shape in enumerate(shapes)]))


WRITERS: dict[str, Callable[[Path], Path]] = {
    "8B": lambda path: llama(path, 32),
    "32B": lambda path: llama(path, 142),
    "BF16": lambda path: llama(path, 1, "BF16", "BF16"),
    "experts": lambda path: write_gguf(path, [tensor(f"t{i}", "Q4_K", 2048, 768, 128) for i in range(4)]),
    "odd rows": odd_rows,
    "forks": lambda path: write_gguf(path, [tensor(kind, kind, 2048, 768, 128) for kind in FORKS]),
    "52 M": lambda path: write_gguf(path, [tensor("t", "Q4_K", 4096, 12826)]),
    "525 M": lambda path: write_gguf(path, [tensor("t", "Q4_K", 4096, 128256)]),
    "2,000 tensors": lambda path: write_gguf(path, small_tensors(2000)),
    "20,000 tensors": lambda path: write_gguf(path, small_tensors(20000)),
    "100 shards": lambda path: write_shards(path, [[each] for each in small_tensors(100)])[0],
    "1,000 shards": lambda path: write_shards(path, [[each] for each in small_tensors(1000)])[0],
    "65,000 tokens": lambda path: vocabulary(path, 65_000),
    "250,000 tokens": lambda path: vocabulary(path, 250_000),
    "2,500,000 tokens": lambda path: vocabulary(path, 2_500_000),
}
