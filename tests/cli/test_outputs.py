"""Whatever happens, an output is whole or absent, the old one is intact, and no temporary file stays."""

import json
import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from model_files import Tensor, floats, read_safetensors, write_gguf, write_shards
from program import CASES, TINY_MODEL, command, files_here, refusal, run, start

WRITERS = ["dequantize --format safetensors", "dequantize --format text", "copy --format gguf", "argsort --format raw"]
HF = ["dequantize", TINY_MODEL, "--format", "hf", "-o"]


@pytest.fixture
def old():
    Path("out").write_text("old")
    yield
    assert Path("out").read_text() == "old"
    assert set(files_here()) <= {"out", "m.gguf"}


@pytest.fixture
def endless():
    return write_gguf("m.gguf", [Tensor("t", "Q8_0", (4096, 2**25))])


def with_file_limit():
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_an_existing_file_needs_force(old):
    assert "--force" in refusal("copy", TINY_MODEL, "-o", "out", "--format", "gguf", status=2)


def test_force_writes_through_a_link_and_keeps_the_mode():
    Path("real.gguf").touch(0o600)
    Path("link.gguf").symlink_to("real.gguf")
    run("copy", TINY_MODEL, "-o", "link.gguf", "--force", "--sync")
    assert Path("real.gguf").read_bytes() == TINY_MODEL.read_bytes()
    assert Path("real.gguf").stat().st_mode & 0o777 == 0o600


def test_an_input_is_never_replaced():
    first, second = write_shards("m", [[floats("a", [1])], [floats("b", [2])]])
    Path("soft.gguf").symlink_to(second)
    os.link(second, "hard.gguf")
    before = contents(".")
    for output in (first, f"./{second}", "soft.gguf", "hard.gguf"):
        for options in ([], ["--single-shard"]):
            assert "input" in refusal("copy", first, "-o", output, "--force", *options, status=2)
    with second.open("ab") as appended:
        refusal("copy", first, "-o", "-", stdout=appended, status=2)
    assert contents(".") == before


@pytest.mark.parametrize("writer", WRITERS)
def test_a_file_size_limit(old, writer):
    assert "too large" in refusal(
        *writer.split(), TINY_MODEL, "-o", "out", "--force", status=3, preexec_fn=with_file_limit
    )


@pytest.mark.parametrize("writer", [*WRITERS, "dequantize --format hf"])
def test_a_full_disk(writer):
    in_small_disk = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        'mount -t tmpfs -o size=64k none . && cd "$PWD" && { "$@"; echo $?; ls -A; }',
        "sh",
    ]
    if subprocess.run([*in_small_disk, "true"], capture_output=True).returncode != 0:
        pytest.skip("this user cannot mount a small disk")
    result = subprocess.run(
        in_small_disk + command(*writer.split(), TINY_MODEL, "-o", "out"), capture_output=True, text=True
    )
    assert result.stdout == "3\n"
    assert "No space" in result.stderr


@pytest.mark.parametrize(
    "words", [*(f"{writer} -o -" for writer in WRITERS), "info", "checksum", "validate", "stats --json"]
)
def test_a_full_device_or_a_closed_pipe(words):
    with Path("/dev/full").open("wb") as full:
        assert "No space" in refusal(*words.split(), TINY_MODEL, stdout=full, status=3)
    reader, writer = os.pipe()
    os.close(reader)
    run(*words.split(), TINY_MODEL, stdout=writer, status=3)
    os.close(writer)


def test_bad_data_outranks_a_failed_write():
    with Path("/dev/full").open("wb") as full:
        run("validate", CASES / "overlap.gguf", stdout=full, status=1)


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_stdout_may_be_a_file_that_is_appended_to(name):
    Path("log").write_text("old\n")
    with Path("log").open("ab") as log:
        run("copy", write_gguf("m.gguf", [floats("a", [1])]), "-o", name, "--format", "text", stdout=log)
    assert Path("log").read_text() == "old\n# a\n1\n"


def test_devices_and_fifos_are_written_directly():
    run("copy", TINY_MODEL, "-o", "/dev/null")
    refusal("copy", TINY_MODEL, "-o", "/dev/full", status=3)
    os.mkfifo("fifo.gguf")
    with subprocess.Popen(command("copy", TINY_MODEL, "-o", "fifo.gguf")):
        assert Path("fifo.gguf").read_bytes() == TINY_MODEL.read_bytes()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal(device, old, endless, number):
    with start(
        "dequantize",
        endless,
        "-o",
        "out",
        "--format",
        "text",
        "--force",
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.send_signal(number)
    assert process.returncode == -number


@pytest.mark.parametrize(
    "words",
    [
        "dequantize -o out --format text --force",
        "copy -o /dev/null",
        "copy --permute 1,0 --dtype f16 --checksum",
        "argsort --checksum",
        "checksum",
        "checksum --algo sha1",
        "validate",
        "stats",
        "diff m.gguf",
    ],
)
def test_an_input_that_shrinks(device, old, endless, words):
    with start(*words.split(), endless, stdout=subprocess.PIPE) as process:
        os.truncate(endless, 4096)
        said = b"".join(process.communicate())
    assert process.returncode == 3
    assert b"shrank" in said


def test_two_runs_with_one_output():
    model = write_gguf("m.gguf", [Tensor("t", "Q8_0", (4096, 10_000))])
    with start("dequantize", model, "-o", "out.txt", "-j", 1) as slow:
        slow.send_signal(signal.SIGSTOP)
        run("dequantize", model, "--slice", ":2,:1", "-o", "out.txt")
        slow.send_signal(signal.SIGCONT)
        slow.communicate()
    assert slow.returncode == 2
    assert Path("out.txt").read_text() == "# t\n0 0\n"
    assert files_here() == ["m.gguf", "out.txt"]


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
    names = ["attn_norm", "ffn_norm", "attn_qkv", "attn_output", "ffn_up", "ffn_down"]
    tensors = [Tensor("token_embd.weight", "Q8_0", (4096, 2**17)), floats("output_norm.weight", [1])]
    tensors += [floats(f"blk.0.{name}.weight", [1]) for name in names]
    settings = dict.fromkeys(
        [
            "block_count",
            "context_length",
            "feed_forward_length",
            "attention.head_count",
            "attention.layer_norm_rms_epsilon",
        ],
        1,
    )
    keys = {f"phi3.{key}": value for key, value in settings.items()} | {
        "general.architecture": "phi3",
        "phi3.embedding_length": 4096,
    }
    with start("dequantize", write_gguf("m.gguf", tensors, keys), "--format", "hf", "-o", "folder", "-j", 1) as process:
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert files_here() == ["m.gguf"]
