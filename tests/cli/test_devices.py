"""--device cuda fails with the cause; auto carries on."""

import contextlib
import ctypes
import os
import re

from model_files import Tensor, write_gguf
from program import TINY_MODEL, files_here, refusal, run

HIDDEN = {"CUDA_VISIBLE_DEVICES": ""}
NO_CODE = {"CUDA_FORCE_PTX_JIT": "1", "CUDA_DISABLE_PTX_JIT": "1", "CUDA_CACHE_DISABLE": "1"}


def heavy_sort(*options, **environment):
    """Work for which auto wants a GPU."""
    model = write_gguf("m.gguf", [Tensor("t", "Q8_0", (4096, 2**16))])
    return run("argsort", model, "--checksum", "-j", 1, "-v", *options, status=None, env=os.environ | environment)


@contextlib.contextmanager
def gpu_with_only(free_bytes):
    driver = ctypes.CDLL("libcuda.so.1")
    context, free, total, memory = ctypes.c_void_p(), ctypes.c_size_t(), ctypes.c_size_t(), ctypes.c_uint64()
    assert (
        driver.cuInit(0)
        == driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
        == driver.cuCtxSetCurrent(context)
        == 0
    )
    assert driver.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)) == 0
    assert driver.cuMemAlloc_v2(ctypes.byref(memory), ctypes.c_size_t(free.value - free_bytes)) == 0
    yield
    driver.cuDevicePrimaryCtxRelease_v2(0)


def assert_only_auto_carries_on(cause, **environment):
    forced, automatic = heavy_sort("--device", "cuda", **environment), heavy_sort(**environment)
    assert (forced.returncode, automatic.returncode) == (3, 0)
    assert cause in forced.stderr
    assert "warning: using the CPU" in automatic.stderr


def test_cuda_never_falls_back():
    for words in ("dequantize -o out.raw", "checksum", "stats"):
        refusal(*words.split(), TINY_MODEL, status=3, env=os.environ | HIDDEN | {"GGUF64_DEVICE": "cuda"})
    assert "incomplete" in run("validate", TINY_MODEL, "--device", "cuda:99", status=3).text
    assert files_here() == []


def test_auto_is_silent_without_a_gpu():
    result = heavy_sort(**HIDDEN)
    assert result.returncode == 0
    assert "device: cpu" in result.stderr
    assert "warning" not in result.stderr


def test_the_option_outranks_the_environment():
    assert (
        "device: cpu (portable)"
        in run(
            "stats",
            TINY_MODEL,
            "--device",
            "cpu",
            "-v",
            env=os.environ | {"GGUF64_DEVICE": "cuda", "GGUF64_SIMD": "portable"},
        ).stderr
    )


def test_auto_takes_the_gpu_only_for_heavy_work(gpu):
    beside = heavy_sort()
    assert re.search(r"device: cpu.*\n.*device: cuda.* joins", beside.stderr)
    assert beside.text == heavy_sort("--device", "cpu").text
    assert "device: cpu" not in heavy_sort("--flat").stderr
    assert "cuda" not in run("stats", TINY_MODEL, "-v").stderr


def test_a_wrong_index(gpu):
    assert "no cuda:99" in refusal("stats", TINY_MODEL, "--device", "cuda:99", status=3)


def test_a_gpu_that_the_build_has_no_code_for(gpu):
    assert_only_auto_carries_on("no code for", **NO_CODE)


def test_too_little_gpu_memory(gpu):
    with gpu_with_only(100 * 2**20):
        assert_only_auto_carries_on("memory")


def test_a_gpu_with_room_for_less_than_its_least_workers(gpu):
    with gpu_with_only(650 * 2**20):
        forced, automatic = heavy_sort("--device", "cuda"), heavy_sort()
    assert (forced.returncode, "memory" in forced.stderr) == (3, True)
    assert automatic.text == heavy_sort("--device", "cpu").text != ""


def test_a_small_gpu_beside_many_cores(gpu):
    model = write_gguf("m.gguf", [Tensor("t", "Q8_0", (4096, 2**15))])
    with gpu_with_only(1200 * 2**20):
        digests = run("checksum", model, "--values", "--device", "cuda", "-j", 128).text
    assert digests == run("checksum", model, "--values", "--device", "cpu").text


def test_an_unknown_instruction_set_is_answered_with_the_known_ones():
    result = run("info", TINY_MODEL, status=2, env=os.environ | {"GGUF64_SIMD": "avx"})
    assert "portable" in result.stderr
