"""Fixtures for the tests that run the program. GGUF64 names it, if it is not build/gguf64."""

import functools
import os
from pathlib import Path

import pytest
from program import ROOT, run


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GGUF64_DEVICE", raising=False)


@functools.cache
def why_no_gpu():
    return run("stats", ROOT / "samples/tiny.gguf", "--device", "cuda", status=None).stderr.strip()


@pytest.fixture
def gpu():
    if why_no_gpu():
        (pytest.fail if os.environ.get("GGUF64_REQUIRE_GPU") == "1" else pytest.skip)(
            why_no_gpu().removeprefix("gguf64: error: ").split(";")[0]
        )


@pytest.fixture(params=["cpu", "cuda"])
def device(request, monkeypatch, in_empty_folder):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    monkeypatch.setenv("GGUF64_DEVICE", request.param)
    return request.param


@pytest.fixture
def corpus():
    if "GGUF64_CORPUS" not in os.environ:
        pytest.skip("GGUF64_CORPUS names no folder of other writers' files")
    return Path(os.environ["GGUF64_CORPUS"])
