import contextlib
import fcntl
import os
import pty
import re
import signal
import struct
import subprocess
import termios
from pathlib import Path

import pytest
from model_files import Tensor, floats, write_gguf
from program import TINY_MODEL, command, run


def on_terminal(*words, columns=80, until=None, status=0, **environment):
    screen, line = pty.openpty()
    fcntl.ioctl(line, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    shown = b""
    with subprocess.Popen(
        command(*words), stdout=line, stderr=line, env=os.environ | {"TERM": "xterm", "NO_COLOR": ""} | environment
    ) as process:
        os.close(line)
        with contextlib.suppress(OSError):
            while until is None or until not in shown:
                shown += os.read(screen, 4096)
        if until is not None:
            process.kill()
    os.close(screen)
    assert process.returncode == (status if until is None else -signal.SIGKILL), shown
    return shown.decode()


def widest_line(shown):
    return max(map(len, re.split("[\r\n]", re.sub("\x1b\\[[0-9;]*[mK]", "", shown))))


def test_colour_follows_no_color():
    assert "\x1b[32mvalid" in on_terminal("validate", TINY_MODEL)
    assert "\x1b" not in on_terminal("validate", TINY_MODEL, NO_COLOR="1")


def test_binary_data_is_refused():
    assert "binary data to a terminal" in on_terminal("dequantize", TINY_MODEL, "-o", "-", status=2)


def test_a_key_cannot_steer_the_terminal():
    assert on_terminal("info", write_gguf("m.gguf", keys={"k": "a\n\x1b[2J"}), "--key", "k") == "a\r\n\\x1b[2J\r\n"


@pytest.mark.parametrize("words", ["checksum --metadata", "copy --checksum", "checksum --json", "info --key list"])
def test_no_control_reaches_a_terminal(words):
    text = "a\u009b\u202e".encode() + b"\x9b"
    shown = on_terminal(*words.split(), write_gguf("m.gguf", [floats(text, [1])], {"list": [text]}))
    assert "a\\" in shown
    assert not {"\u009b", "\u202e"} & set(shown)


def test_a_manifest_copied_from_a_terminal_checks():
    model = write_gguf("m.gguf", [floats("a\u009b", [1])])
    run("checksum", model, "--check", "-", input=on_terminal("checksum", model).encode())


def test_wide_and_combining_characters_keep_columns_aligned():
    model = write_gguf("m.gguf", [floats(name, [1]) for name in ("abcdefgh", "日本語", "e\u0301")], {"k": "語" * 99})
    shown = on_terminal("info", model, NO_COLOR="1")
    assert all(f"{name}F32" in shown for name in ("abcdefgh  ", "日本語    ", "e\u0301         "))
    assert widest_line(shown.replace("語", "xx")) <= 80


@pytest.mark.parametrize(("words", "status"), [("info", 0), ("stats --histogram", 0), ("diff other.gguf", 1)])
def test_tables_fit(words, status):
    subprocess.run(command("copy", TINY_MODEL, "--dtype", "q4_0", "-o", "other.gguf"), check=True)
    Path("m.gguf").symlink_to(TINY_MODEL)
    shown = on_terminal(*words.split(), "m.gguf", status=status)
    assert "blk.0.attn_q.weight" in shown
    assert widest_line(shown) <= 80


@pytest.mark.parametrize("columns", [60, 200])
def test_long_work_shows_its_rate_and_the_time_left(columns):
    model = write_gguf("m.gguf", [Tensor("t", "Q8_0", (4096, 2**25))])
    shown = on_terminal("argsort", model, "--checksum", columns=columns, until=b"left")
    assert re.search(r"▕.*▏ +\d+% of 136.0 GiB +[\d.]+ GB/s +\d+:\d\d left", shown)
    assert widest_line(shown) < columns
