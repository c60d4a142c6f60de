"""The samples, and the examples in the manual and in every --help, work."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from model_files import read_safetensors
from program import CASES, PROGRAM, ROOT, TINY_MODEL, run

COMMANDS = ["info", "dequantize", "copy", "argsort", "checksum", "validate", "stats", "diff"]


@pytest.fixture(autouse=True)
def program_on_path(monkeypatch):
    monkeypatch.setenv("PATH", f"{PROGRAM.parent}:{os.environ['PATH']}")


def sample(name, *words):
    return subprocess.run([ROOT / "samples" / name, *map(str, words)], capture_output=True, text=True)


def shell(line):
    for name in ("model.gguf", "model-00001-of-00003.gguf"):
        if not Path(name).exists():
            shutil.copy(TINY_MODEL, name)
    return subprocess.run(["bash", "-o", "pipefail", "-c", line], capture_output=True, text=True)


@pytest.mark.parametrize("name", COMMANDS)
def test_help(name):
    examples = run(name, "--help").text.split("Examples:\n")[1].replace("\\\n", "").strip().splitlines()
    assert len(examples) >= 2
    for example in examples:
        assert shell(example).returncode == 0, example


@pytest.mark.parametrize("page", ["README.md", "docs/commands.md", "docs/hugging-face.md"])
def test_the_manual(page):
    """Each `$` line of a console block succeeds, and prints the lines shown under it."""
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    for example in re.split(r"^\$ ", "".join(blocks), flags=re.MULTILINE)[1:]:
        line, *shown = example.splitlines()
        result = shell(line)
        assert result.returncode == 0, line
        assert set(shown) <= set(result.stdout.splitlines()), line


def test_dequantize():
    assert "# token_embd.weight" in sample("dequantize.sh", TINY_MODEL, "out.safetensors").stdout
    assert read_safetensors("out.safetensors")["token_embd.weight"].dtype == "float16"


def test_gate():
    run("copy", TINY_MODEL, "--dtype", "q8_0", "-o", "q8.gguf")
    assert sample("gate.sh", TINY_MODEL, "q8.gguf").returncode == 0
    assert sample("gate.sh", TINY_MODEL, "q8.gguf", 1e-6).returncode == 1
    assert sample("gate.sh", TINY_MODEL, CASES / "zero-tensor.gguf").returncode == 1


def test_compare():
    assert sample("compare.sh", TINY_MODEL, shutil.copy(TINY_MODEL, "copy.gguf"), "env").returncode == 0
    assert sample("compare.sh", TINY_MODEL, CASES / "zero-tensor.gguf", "env").returncode == 1
    assert sample("compare.sh", TINY_MODEL, "absent.gguf", "env").returncode == 3


@pytest.mark.skipif(not shutil.which("parallel"), reason="GNU parallel is not installed")
def test_parts_from_gnu_parallel_add_up():
    manifest = sample("in_parts.sh", shutil.copy(TINY_MODEL, "my model.gguf"), 4).stdout
    assert sorted(manifest.splitlines()) == sorted(run("checksum", TINY_MODEL, "--metadata").text.splitlines())
    run("checksum", TINY_MODEL, "--check", "-", input=manifest.encode())


def test_the_library_user():
    lines = shell("largest_weights model.gguf token_embd.weight").stdout.splitlines()
    expected = run("argsort", TINY_MODEL, "-t", "token_embd.weight", "--top", 3, "-o", "-", "--format", "text")
    assert [line.split()[0] for line in lines[1:]] == expected.text.splitlines()[1].split()
