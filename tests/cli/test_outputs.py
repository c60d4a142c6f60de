"""Whatever happens, an output is whole or absent, the old one is intact, and no temporary file stays."""

import os
import signal
import struct
import subprocess
from pathlib import Path

import pytest
from model_files import Tensor, floats, write_gguf, write_shards
from program import CASES, TINY_MODEL, command, contents, files_here, refusal, run, start, with_file_limit

WRITERS = ["dequantize --format safetensors", "dequantize --format text", "copy --format gguf", "argsort --format raw"]


@pytest.fixture
def old():
    Path("out").write_text("old")
    yield
    assert Path("out").read_text() == "old"
    assert set(files_here()) <= {"out", "m.gguf"}


@pytest.fixture
def endless():
    return write_gguf("m.gguf", [Tensor("t", "Q8_0", (4096, 2**25))])


def test_an_existing_file_needs_force(old):
    assert "--force" in refusal("copy", TINY_MODEL, "-o", "out", "--format", "gguf", status=2)


def test_force_writes_through_a_link_and_keeps_the_mode():
    Path("real.gguf").touch(0o600)
    Path("link.gguf").symlink_to("real.gguf")
    run("copy", TINY_MODEL, "-o", "link.gguf", "--force", "--sync")
    assert Path("real.gguf").read_bytes() == TINY_MODEL.read_bytes()
    assert Path("real.gguf").stat().st_mode & 0o777 == 0o600


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_force_keeps_the_owner():
    Path("out.gguf").touch()
    os.chown("out.gguf", 1234, 5678)
    run("copy", TINY_MODEL, "-o", "out.gguf", "--force")
    assert (Path("out.gguf").stat().st_uid, Path("out.gguf").stat().st_gid) == (1234, 5678)


def test_force_keeps_the_access_list():
    name, anybody = "system.posix_acl_access", 2**32 - 1
    entries = [(1, 6, anybody), (2, 4, os.getuid()), (4, 0, anybody), (16, 4, anybody), (32, 0, anybody)]
    access_list = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    Path("out.gguf").touch()
    try:
        os.setxattr("out.gguf", name, access_list)
    except OSError:
        pytest.skip("this file system has no access lists")
    run("copy", TINY_MODEL, "-o", "out.gguf", "--force")
    assert os.getxattr("out.gguf", name) == access_list


@pytest.mark.parametrize("closed", [[2], [1, 2], [0, 1, 2]])
def test_a_closed_stream_does_not_lend_its_number_to_the_output(closed):
    def close():
        for stream in closed:
            os.close(stream)

    run("copy", TINY_MODEL, "-o", "out.gguf", "-v", preexec_fn=close)
    assert Path("out.gguf").read_bytes() == TINY_MODEL.read_bytes()
    streamed = run("copy", TINY_MODEL, "-o", "-", "--format", "gguf", "-v", preexec_fn=close, status=None)
    assert (streamed.returncode, streamed.stdout) == ((3, b"") if 1 in closed else (0, TINY_MODEL.read_bytes()))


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


@pytest.mark.parametrize(
    "words", [*(f"{writer} -o -" for writer in WRITERS), "info", "checksum", "validate", "stats --json"]
)
def test_a_full_device_or_a_closed_pipe(words):
    with Path("/dev/full").open("wb") as full:
        assert "No space" in refusal(*words.split(), TINY_MODEL, stdout=full, status=3)
    reader, writer = os.pipe()
    os.close(reader)
    assert not run(*words.split(), TINY_MODEL, stdout=writer, status=3).stderr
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


def test_a_change_that_restores_the_modification_time():
    model = write_gguf("m.gguf", [Tensor("t", "Q8_0", (4096, 1000))])
    before = model.stat()
    with start("copy", model, "-o", "-", "-j", 1, stdout=subprocess.PIPE) as process:
        process.stdout.read(1)  # It has opened the model by now, and waits for the pipe's reader.
        while model.stat().st_ctime_ns == before.st_ctime_ns:
            with model.open("r+b") as file:
                file.seek(-1, os.SEEK_END)
                file.write(b"x")
            os.utime(model, ns=(before.st_atime_ns, before.st_mtime_ns))
        _, said = process.communicate()
    assert process.returncode == 3
    assert b"changed" in said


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
