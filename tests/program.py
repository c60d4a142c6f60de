"""Runs gguf64."""

import json
import os
import resource
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = Path(os.environ.get("GGUF64", ROOT / "build/gguf64")).resolve()
VECTORS = ROOT / "tests/data/vectors"
CASES = ROOT / "tests/data/cases"
MODELS = ROOT / "tests/data/models"
MANIFESTS = ROOT / "tests/data/manifests"
TYPES_MODEL = VECTORS / "types.gguf"
FORKS_MODEL = VECTORS / "forks.gguf"
TINY_MODEL = ROOT / "samples/tiny.gguf"


def command(*words):
    return [str(word) if not isinstance(word, bytes) else word for word in (PROGRAM, *words)]


def run(*words, status=0, **options):
    """Asserts the exit status, unless that is None. The result's stdout is bytes, and its `text` is that decoded."""
    result = subprocess.run(command(*words), **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options})
    result.stderr = result.stderr.decode(errors="replace")
    result.text = (result.stdout or b"").decode(errors="replace")
    assert status in (None, result.returncode), f"{words} gave {result.returncode}: {result.stderr}{result.text[:500]}"
    return result


def report(*words, status=0):
    def not_json(constant):
        raise AssertionError(constant)

    return json.loads(run(*words, "--json", status=status).stdout, parse_constant=not_json)


def refusal(*words, status, **options):
    """The one line of an error."""
    [line] = run(*words, status=status, **options).stderr.splitlines()
    return line


def start(*words, **options):
    """Returns once the work has begun, with its inputs checked and its output open."""
    process = subprocess.Popen(command(*words, "-v"), stderr=subprocess.PIPE, **options)
    assert any(b"device:" in line for line in process.stderr)
    return process


def types_in(model):
    return {tensor["name"]: tensor["type"] for tensor in report("info", model)["tensors"]}


def files_here():
    return sorted(path.name for path in Path().iterdir())


def with_file_limit():
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}
