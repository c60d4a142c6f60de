from pathlib import Path

import pytest
import writers
from huggingface_hub import snapshot_download


def fetched(name, folders):
    original = Path(snapshot_download(name, allow_patterns=["*.json", "model.safetensors"], ignore_patterns=["*/*"]))
    return writers.real_model(folders.mktemp("real") / "model.gguf", original), original


@pytest.fixture(scope="package")
def smollm(tmp_path_factory):
    """The model as an F32 GGUF, and its original folder."""
    return fetched("HuggingFaceTB/SmolLM2-135M-Instruct", tmp_path_factory)


@pytest.fixture(scope="package")
def gpt2(tmp_path_factory):
    return fetched("openai-community/gpt2", tmp_path_factory)
