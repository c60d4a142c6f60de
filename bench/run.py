"""Times every kernel and command on this machine, and prints the tables of docs/performance.md. Use `make bench`."""

import argparse
import math
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

import chart
import commands
from commands import Row
from program import TINY_MODEL, run

import kernels


def cell(value: str | float) -> str:
    if isinstance(value, str):
        return value
    return "" if math.isnan(value) else f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def print_table(title: str, rows: Iterable[Row]) -> list[Row]:
    print(f"\n### {title}\n")
    printed: list[Row] = []
    for row in rows:
        if not printed:
            print(f"| {' | '.join(row)} |\n{'|---' * len(row)}|")
        print(f"| {' | '.join(map(cell, row.values()))} |", flush=True)
        printed.append(row)
    return printed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", default=["cpu", "cuda", "commands"], help="cpu, cuda (the kernels) or commands"
    )
    parser.add_argument("--only", default=".", metavar="REGEX", help="only the rows whose names match")
    parser.add_argument("--runs", type=int, default=3, help="of each command")
    parser.add_argument("--no-peers", action="store_true", help="of commands")
    parser.add_argument("--real", type=Path, metavar="GGUF", help="a real small model to time as well")
    parser.add_argument("--folder", type=Path, help="with 26 GB free for models and outputs, or 45 with a GPU")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="needs matplotlib")
    options = parser.parse_args()

    has_gpu = run("stats", TINY_MODEL, "--device", "cuda", status=None).returncode == 0
    cores = len(os.sched_getaffinity(0))
    for device, title in [("cpu", "Kernels on one core")] + [("cuda", "Kernels on the GPU")] * has_gpu:
        if device in options.parts:
            print_table(title, kernels.rows(device, options.only))
    if "commands" in options.parts:
        with tempfile.TemporaryDirectory(dir=options.folder) as folder:
            runner = commands.Runner(Path(folder), options.real, options.runs)
            devices = ["cpu", "cuda", "auto"] if has_gpu else ["cpu"]
            rows = print_table(f"Commands on {cores} cores", runner.rows(options.only, devices, not options.no_peers))
        if options.chart:
            chart.draw(rows, f"Llama 3 8B shapes as Q4_K_M (4.9 GB), {cores} cores: shorter is faster", options.chart)


if __name__ == "__main__":
    main()
