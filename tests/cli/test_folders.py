"""A Hugging Face folder appears whole, and holds nothing that changes what loads."""

import fcntl
import json
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from model_files import read_safetensors, write_exportable
from program import TINY_MODEL, contents, files_here, refusal, run, start, with_file_limit

HF = ["dequantize", TINY_MODEL, "--format", "hf", "-o"]


def test_a_folder_is_sharded_and_indexed(device):
    run(*HF, "folder", "--shard-size", "600KB")
    index = json.loads(Path("folder/model.safetensors.index.json").read_text())
    shards = sorted(Path("folder").glob("*.safetensors"))
    assert len(shards) > 2
    assert all(shard.stat().st_size <= 600_000 for shard in shards)
    assert index["weight_map"] == {name: shard.name for shard in shards for name in read_safetensors(shard)}
    embeddings = read_safetensors(shards[0])["model.embed_tokens.weight"]
    assert np.array_equal(
        embeddings.ravel(),
        np.frombuffer(run("dequantize", TINY_MODEL, "-t", "token_embd.*", "-o", "-").stdout, np.float32),
    )


def test_force_removes_only_an_earlier_exports_weights():
    run(*HF, "expected", "--shard-size", "1MB")
    run(*HF, "folder")
    own = {"notes.txt": b"mine", "adapter_model.safetensors": b"mine", "model-old.safetensors": b"mine"}
    for name, data in own.items():
        Path("folder", name).write_bytes(data)
    refusal(*HF, "folder", status=2)
    run(*HF, "folder/", "--force", "--shard-size", "1MB")
    assert contents("folder") == contents("expected") | own


def test_a_folder_never_replaces_its_input():
    Path("folder").mkdir()
    model = shutil.copy(TINY_MODEL, "folder/model.safetensors")
    assert "input" in refusal(
        "dequantize", model, "--format", "hf", "-o", "folder", "--force", "--shard-size", "1MB", status=2
    )
    assert list(contents("folder")) == ["model.safetensors"]


def test_a_failed_folder_leaves_nothing_or_the_old_one():
    assert "folder/model.safetensors" in refusal(*HF, "folder", status=3, preexec_fn=with_file_limit)
    assert files_here() == []
    run(*HF, "folder", "--dtype", "f16", "--no-tokenizer")
    before = contents("folder")
    assert "tokenizer.json" not in before
    refusal(*HF, "folder", "--force", status=3, preexec_fn=with_file_limit)
    assert contents("folder") == before


def test_an_interrupted_folder_leaves_nothing():
    with start("dequantize", write_exportable("m.gguf", 2**17), "--format", "hf", "-o", "folder", "-j", 1) as process:
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert files_here() == ["m.gguf"]


@pytest.mark.parametrize("options", [[], ["--no-tokenizer"]])
def test_force_removes_and_names_whatever_would_override_the_export(options):
    run(*HF, "expected", *options)
    run(*HF, "folder")
    Path("folder/additional_chat_templates").mkdir()
    stale = ["chat_template.jinja", "special_tokens_map.json", "added_tokens.json", "tokenizer.model", "tekken.json"]
    stale += ["additional_chat_templates/tools.jinja", "model-00007-of-00009.safetensors"]
    for name in stale:
        Path("folder", name).write_text("old")
    log = run(*HF, "folder", "--force", *options).stderr
    Path("folder/additional_chat_templates").rmdir()
    assert contents("folder") == contents("expected")
    assert [name for name in [*stale, "tokenizer.json"] if name not in log] == []


def test_an_adapters_folder_is_refused():
    Path("folder").mkdir()
    Path("folder/adapter_config.json").write_text("{}")
    assert "adapter" in refusal(*HF, "folder", "--force", status=2)
    assert list(contents("folder")) == ["adapter_config.json"]


def test_force_keeps_the_modes():
    run(*HF, "folder")
    Path("folder/config.json").chmod(0o640)
    Path("folder/model.safetensors").chmod(0o600)
    run(*HF, "folder", "--force", "--shard-size", "1MB")
    assert Path("folder/config.json").stat().st_mode & 0o777 == 0o640
    assert {shard.stat().st_mode & 0o777 for shard in Path("folder").glob("*.safetensors")} == {0o600}


def test_waiting_for_the_lock_holds_no_file_open_and_ends_on_a_signal():
    run(*HF, "folder")
    before = contents("folder")
    lock = os.open("folder", os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    with start(*HF, "folder", "--force", "--dtype", "f16") as process:
        try:
            while f" {process.pid} " not in Path("/proc/locks").read_text():
                assert process.poll() is None
            still_open = [link.readlink() for link in Path(f"/proc/{process.pid}/fd").iterdir()]
            process.terminate()
            assert process.wait(timeout=30) == -signal.SIGTERM
        finally:
            os.close(lock)
    assert [path for path in still_open if ".gguf64-" in str(path)] == []
    assert contents("folder") == before
