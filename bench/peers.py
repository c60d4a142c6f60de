"""NumPy's time on one core, or PyTorch's on the GPU, for the benchmark of gguf64_bench that has the same name."""

import importlib.util
import math
import statistics
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

Call = Callable[[], object]
DTYPES = {"F32": "float32", "F16": "float16", "BF16": "bfloat16"}


def reversed_view(array: Any, shape: str, order: str) -> tuple[Any, list[int]]:
    """Names give axes row length first, and arrays take them row length last."""
    axes = [int(axis) for axis in order.split(",")]
    return array.reshape([int(extent) for extent in reversed(shape.split("x"))]), [
        len(axes) - 1 - axis for axis in reversed(axes)
    ]


def numpy_call(kind: str, fields: list[str], count: int) -> Call | None:
    def random() -> Any:
        return np.random.default_rng(0).standard_normal(count, np.float32)

    if kind == "argsort":
        rows = random().reshape(-1, int(fields[0]))
        return lambda: np.argsort(rows, kind="stable")
    if kind == "permute":
        array, axes = reversed_view(random().astype(DTYPES[fields[0]]), *fields[2:])
        return lambda: np.ascontiguousarray(array.transpose(axes))
    return None


def torch_call(kind: str, fields: list[str], count: int) -> Call | None:
    import torch

    if kind in ("argsort", "top8"):
        rows = torch.randn(count, device="cuda").reshape(-1, int(fields[0]))
        return (lambda: torch.argsort(rows, stable=True)) if kind == "argsort" else (lambda: torch.topk(rows, 8))
    if kind not in ("cast", "permute"):
        return None
    source = torch.randn(count, device="cuda", dtype=getattr(torch, DTYPES[fields[0]]))
    if kind == "permute":
        source, axes = reversed_view(source, *fields[2:])
        source = source.permute(axes)
    result = torch.empty(source.shape, device="cuda", dtype=getattr(torch, DTYPES[fields[1]]))
    return lambda: result.copy_(source)


def milliseconds(name: str, count: int, device: str) -> float:
    """NaN if there is no such peer."""
    kind, *fields = name.split("/")
    if device == "cpu":
        call = numpy_call(kind, fields, count)
        return 1e3 * statistics.median(timeit.repeat(call, number=1, repeat=3)) if call else math.nan
    call = torch_call(kind, fields, count) if importlib.util.find_spec("torch") else None
    if call is None:
        return math.nan
    import torch

    def finish() -> None:
        call()
        torch.cuda.synchronize()

    return 1e3 * statistics.median(timeit.repeat(finish, number=1, repeat=7))
