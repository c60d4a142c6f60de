"""Runs gguf64_bench, and sets its results beside the peers'."""

import json
import math
import shutil
import statistics
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import peers
from commands import Row
from model_files import TYPES
from program import PROGRAM

PER_TYPE = ("decode", "hash", "summarize")
FIRST_FORK_ID = 100


def family_of(kind: str) -> str:
    if TYPES[kind][0] < FIRST_FORK_ID:
        return "ggml's block types"
    return "trellis types" if kind.endswith("_KT") else "other forks' types"


def ggml_library() -> list[Path]:
    """The one beside llama.cpp's programs."""
    program = shutil.which("llama-quantize")
    return list(Path(program).resolve().parents[1].glob("lib/libggml-base.so")) if program else []


def measure(device: str, pattern: str) -> dict[str, dict[str, float]]:
    words = [PROGRAM.with_name("gguf64_bench"), device, *(ggml_library() if device == "cpu" else [])]
    output = subprocess.run(
        [*words, "--benchmark_format=json", f"--benchmark_filter={pattern}"], stdout=subprocess.PIPE, check=True
    ).stdout
    return {result["name"].split("/iterations")[0]: result for result in json.loads(output)["benchmarks"]}


def spread(values: list[float]) -> str:
    return f"{min(values):.4g} to {max(values):.4g}, mean {statistics.geometric_mean(values):.4g}" if values else ""


def rows(device: str, pattern: str) -> Iterator[Row]:
    """The kernels of a family of block types get one row between them."""
    results = measure(device, pattern)
    families: dict[str, list[Row]] = defaultdict(list)
    for name, result in results.items():
        kind, *fields = name.split("/")
        if kind == "ggml":
            continue
        count = round(result["Gvalues/s"] * result["ms"] * 1e6)
        peer = results[f"ggml/{name}"]["ms"] if f"ggml/{name}" in results else peers.milliseconds(name, count, device)
        row: Row = (
            {"Kernel": name}
            | {key: result[key] for key in ("ms", "GB/s", "Gvalues/s")}
            | {"Times the peer": peer / result["ms"]}
        )
        is_block = kind in PER_TYPE and fields[0] not in (*peers.DTYPES, "F8_E4M3")
        families["/".join([kind, family_of(fields[0]), *fields[1:]]) if is_block else name].append(row)
    for name, members in families.items():
        summary: Row = {"Kernel": name, "ms": ""}
        for key in list(members[0])[2:]:
            summary[key] = spread([float(row[key]) for row in members if not math.isnan(float(row[key]))])
        yield members[0] if len(members) == 1 else summary
