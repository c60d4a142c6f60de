"""Runs llama.cpp's programs, which must be on the PATH."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

EXACT = ["--cache-type-k", "f32", "--cache-type-v", "f32", "--flash-attn", "off", "--no-escape", "--no-warmup"]


def call(*words, **options):
    result = subprocess.run(list(map(str, words)), capture_output=True, **options)
    assert result.returncode == 0, result.stderr.decode(errors="replace")[-2000:]
    return result.stdout.decode(errors="replace")


def tokenize(model, text):
    return json.loads(call("llama-tokenize", "-m", model, "--ids", "--no-escape", "--stdin", input=text.encode()))


def last_logits(model, prompt, *options, context=256):
    with tempfile.TemporaryDirectory() as folder:
        call(
            "llama-debug",
            "-m",
            model,
            "-p",
            prompt,
            "-c",
            context,
            "--save-logits",
            "--logits-output-dir",
            folder,
            *EXACT,
            *options,
        )
        return np.fromfile(Path(folder) / f"llamacpp-{Path(model).stem}.bin", np.float32)


def continuation(model, prompt, tokens=24):
    words = ["-m", model, "-p", prompt, "-n", tokens, "-c", 256, "--temp", 0, "-no-cnv", "--no-display-prompt", *EXACT]
    return call("llama-completion", *words, stdin=subprocess.DEVNULL).rstrip("\n")


def quantize(model, kind, *options):
    result = Path(f"{Path(model).stem}-{kind}.gguf")
    call("llama-quantize", *options, model, result, kind)
    return result
