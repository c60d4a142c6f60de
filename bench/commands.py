"""Times whole commands, beside the peers that are installed."""

import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from models import WRITERS
from program import PROGRAM, TINY_MODEL

Row = dict[str, str | float]


@dataclass
class Job:
    """In a command, M is the model and OUT a new file."""

    model: str
    command: str
    peers: tuple[str, ...] = ()
    cold: bool = False

    @property
    def name(self) -> str:
        return f"{self.model}{', cold' * self.cold}: `{self.command}`"


QUANTIZE = "llama-quantize --allow-requantize M"
PLAIN_WRITE = "dd if=/dev/zero of=OUT bs=1M count=15317"
EMBEDDINGS = "-t token_embd.weight"
JOBS = [
    Job("8B", "dequantize M --dtype f16 --format gguf -o /dev/null", (f"{QUANTIZE} /dev/null F16",)),
    Job("8B", "dequantize M --dtype f16 --format gguf -o OUT", (f"{QUANTIZE} OUT F16", PLAIN_WRITE)),
    Job("8B", "dequantize M --dtype bf16 --format hf -o OUT"),
    Job("8B", "checksum M", ("llama-gguf-hash --xxh64 M", "b3sum M")),
    Job("8B", "checksum M --algo xxh64", ("llama-gguf-hash --xxh64 M",)),
    Job("8B", "checksum M --algo sha256", ("llama-gguf-hash --sha256 M",)),
    Job("8B", "checksum M --values"),
    Job("8B", "validate M", (f"{QUANTIZE} /dev/null COPY",)),
    Job("8B", "stats M"),
    Job("8B", "stats M --histogram"),
    Job("8B", "diff M M"),
    Job("8B", "copy M --dtype q8_0 --checksum", (f"{QUANTIZE} /dev/null Q8_0",)),
    Job("8B", f"argsort M {EMBEDDINGS} --checksum"),
    Job("8B", "argsort M --top 8 --checksum"),
    Job("8B", "argsort M --flat --abs --top 20 --checksum"),
    Job("8B", f"dequantize M {EMBEDDINGS} --format npy -o OUT"),
    Job("8B", "dequantize M -t blk.0.ffn_up.weight --format text -o OUT"),
    Job("8B", "checksum M", ("b3sum M",), cold=True),
    *(Job("32B", command) for command in ("checksum M --values", "stats M", "diff M M")),
    *(
        Job(model, command)
        for model in ("BF16", "experts", "odd rows", "forks", "real")
        for command in (
            "dequantize M --dtype f16 --format safetensors -o OUT",
            "stats M",
            "argsort M --top 8 --checksum",
        )
    ),
    Job("525 M", "copy M --dtype f16 --format raw -o OUT"),
    *(Job(model, "copy M --permute 1,0 --dtype f16 --format raw -o OUT") for model in ("52 M", "525 M")),
    Job("525 M", "copy M --permute 1,0 --dtype f16 --checksum"),
    Job("52 M", "argsort M --flat --checksum"),
    Job("52 M", "argsort M --flat --top 6500000 --checksum"),
    Job("experts", "copy M --permute 2,0,1 --dtype f16 --checksum"),
    Job("odd rows", "copy M --permute 1,0 --checksum"),
    *(
        Job(model, "checksum M --values")
        for model in ("tiny", "2,000 tensors", "20,000 tensors", "100 shards", "1,000 shards")
    ),
    Job("65,000 tokens", "info M", ("gguf-dump M",)),
    *(Job(model, "info M --json") for model in ("250,000 tokens", "2,500,000 tokens")),
]


@dataclass
class Timing:
    seconds: float
    mebibytes: float
    stdout: bytes


class Runner:
    def __init__(self, folder: Path, real_model: Path | None, runs: int) -> None:
        self.folder, self.runs = folder, runs
        self.models = {"tiny": Path(TINY_MODEL)} | ({"real": real_model} if real_model else {})

    def time_once(self, words: list[str], job: Job) -> Timing:
        model, output, memory = self.models[job.model], self.folder / "output", self.folder / "memory"
        if job.cold:
            with model.open("rb") as file:
                os.fsync(file.fileno())
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        words = [str(model) if word == "M" else re.sub("OUT$", str(output), word) for word in words]
        start = time.perf_counter()
        result = subprocess.run(["time", "-f", "%M", "-o", memory, *words], capture_output=True, check=True)
        seconds = time.perf_counter() - start
        subprocess.run(["rm", "-rf", output], check=True)
        return Timing(seconds, int(memory.read_text()) / 1024, result.stdout)

    def time(self, words: list[str], job: Job) -> Timing:
        """The median run. One that takes seconds needs no repeats."""
        timings = [self.time_once(words, job)]
        while len(timings) < self.runs and timings[0].seconds < 3:
            timings.append(self.time_once(words, job))
        return Timing(
            statistics.median_low(each.seconds for each in timings),
            max(each.mebibytes for each in timings),
            timings[0].stdout,
        )

    def measure(self, job: Job, devices: list[str], with_peers: bool) -> Row:
        if job.model not in self.models:
            self.models[job.model] = WRITERS[job.model](self.folder / f"{len(self.models)}.gguf")
            os.sync()
        ours = {device: self.time([str(PROGRAM), *job.command.split(), "--device", device], job) for device in devices}
        if "checksum" in job.command and len({timing.stdout for timing in ours.values()}) != 1:
            sys.exit(f"the devices disagree on {job.name}")
        row: Row = {"Job": job.name} | {f"{device}, s": timing.seconds for device, timing in ours.items()}
        row["MiB"] = " / ".join(f"{timing.mebibytes:.0f}" for device, timing in ours.items() if device != "auto")
        installed = [peer.split() for peer in job.peers if with_peers and shutil.which(peer.split()[0])]
        row["Peers, s"] = ", ".join(f"{peer[0]} {self.time(peer, job).seconds:.3g}" for peer in installed)
        return row

    def rows(self, pattern: str, devices: list[str], with_peers: bool) -> Iterator[Row]:
        for job in JOBS:
            is_possible = job.model in WRITERS or job.model in self.models
            if is_possible and re.search(pattern, job.name) and (job.model != "32B" or "cuda" in devices):
                yield self.measure(job, devices, with_peers)
