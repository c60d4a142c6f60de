"""Small disks, FUSE and control groups, each on a mount of the test's own."""

import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from model_files import Tensor, write_exportable, write_gguf
from program import TINY_MODEL, command, contents, run, start, with_file_limit

WRITERS = ["dequantize --format safetensors", "copy --format gguf", "argsort --format raw", "dequantize --format hf"]
SMALL_DISK = 'mount -t tmpfs -o size=64k none . && cd "$PWD"'


def with_mounts(set_up, script, *words):
    """In `script`, "$@" is the program."""
    shell = ["unshare", "-rm", "sh", "-c"]
    if subprocess.run([*shell, set_up], capture_output=True).returncode != 0:
        pytest.skip("this user cannot make mounts")
    return subprocess.run([*shell, f"{set_up} && {script}", "sh", *command(*words)], capture_output=True, text=True)


@pytest.mark.parametrize("writer", [*WRITERS, "dequantize --format text"])
def test_a_full_disk(writer):
    result = with_mounts(SMALL_DISK, '{ "$@"; echo $?; ls -A; }', *writer.split(), TINY_MODEL, "-o", "out")
    assert result.stdout == "3\n"
    assert "No space" in result.stderr


@pytest.mark.parametrize("writer", WRITERS)
def test_what_cannot_fit_is_refused_before_any_block_is_taken(writer):
    result = with_mounts(SMALL_DISK, '"$@"', *writer.split(), TINY_MODEL, "-o", "out")
    assert "64.0 KiB are free" in result.stderr


@pytest.mark.parametrize(
    ("groups", "limits"),
    [
        ("0::/a/b", {"a/memory.max": 2**27, "a/b/memory.max": "max", "a/cpu.max": "50000 100000"}),
        (
            "4:memory:/a/b\n2:cpu,cpuacct:/a\n0::/",
            {"memory/a/memory.limit_in_bytes": 2**27, "cpu/cpu.cfs_quota_us": 50000, "cpu/cpu.cfs_period_us": 100000},
        ),
    ],
    ids=["version 2", "version 1"],
)
def test_control_groups_limit_cores_and_memory(groups, limits):
    Path("groups").write_text(groups + "\n")
    for name, limit in limits.items():
        Path("tree", name).parent.mkdir(parents=True, exist_ok=True)
        Path("tree", name).write_text(f"{limit}\n")
    set_up = "mount --bind tree /sys/fs/cgroup && mount --bind groups /proc/$$/cgroup"
    model = write_gguf("m.gguf", [Tensor("t", "Q8_0", (2**24,))])
    assert ", 1 thread\n" in with_mounts(set_up, 'exec "$@"', "stats", model, "-v").stderr
    assert "has 128.0 MiB" in with_mounts(set_up, 'exec "$@"', "argsort", model, "--checksum", "--device", "cpu").stderr


@pytest.fixture
def fuse():
    """`mount` shows the folder `real`, with direct I/O."""
    for name in ("real", "mount"):
        Path(name).mkdir()
    if not shutil.which("bindfs") or subprocess.run(["bindfs", "-n", "-o", "direct_io", "real", "mount"]).returncode:
        pytest.skip("this user cannot mount with bindfs")
    yield
    subprocess.run(["fusermount", "-uz", "mount"], check=True)


def test_fuse_with_direct_io(fuse):
    run("copy", TINY_MODEL, "-o", "mount/m.gguf")
    run("copy", TINY_MODEL, "-o", "mount/m.gguf", "--force")
    run("dequantize", "mount/m.gguf", "--format", "hf", "-o", "mount/folder")
    run("dequantize", TINY_MODEL, "--format", "hf", "-o", "folder")
    assert contents("real/folder") == contents("folder")


def test_no_litter_stays_on_fuse(fuse):
    words = ["dequantize", write_exportable("m.gguf", 2**15), "--format", "hf", "-o", "mount/folder", "-j", 1]
    run(*words, status=3, preexec_fn=with_file_limit)
    with start(*words) as process:
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert list(Path("real").iterdir()) == []
