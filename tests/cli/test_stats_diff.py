import numpy as np
import pytest
from model_files import floats, plain, random_q8, write_gguf, write_shards
from program import TINY_MODEL, TYPES_MODEL, VECTORS, report, run


def awkward(seed):
    values = np.random.default_rng(seed).normal(1e30, 1e30, 700_001).astype(np.float32)
    values[[5, 6, 7, 600_000]] = [np.nan, np.inf, 0, -np.inf]
    return values


def test_stats_agree_with_numpy(device):
    tensor, quantized = random_q8("q", (512, 700))
    arrays = [awkward(0), quantized.ravel()]
    stats = report("stats", write_gguf("m.gguf", [floats("f", arrays[0]), tensor]), "--memory", "2MiB")
    for actual, values in zip([*stats["tensors"], stats["total"]], [*arrays, np.concatenate(arrays)], strict=True):
        finite = values[np.isfinite(values)].astype(np.float64)
        assert [actual[key] for key in ("count", "zeros", "nans", "infs")] == [
            values.size,
            (values == 0).sum(),
            np.isnan(values).sum(),
            np.isinf(values).sum(),
        ]
        assert (actual["min"], actual["max"]) == (finite.min(), finite.max())
        assert actual["mean"] == pytest.approx(finite.mean(), abs=1e-9 * np.abs(finite).mean())
        assert actual["rms"] == pytest.approx(np.sqrt(np.mean(finite**2)), rel=1e-9)


def test_stats_at_the_edges():
    tensors = [
        floats("nan", [np.nan]),
        floats("zeros", [0.0, -0.0]),
        plain("long", np.int64([2**63 - 1])),
        plain("wide", np.float64([1e300, 1e300])),
    ]
    nan, zeros, long, wide = report("stats", write_gguf("m.gguf", tensors))["tensors"]
    assert [nan[key] for key in ("min", "max", "mean", "rms")] == [None] * 4
    assert (str(zeros["min"]), str(zeros["max"])) == ("-0.0", "0.0")
    assert long["max"] == 2**63 - 1
    assert wide["rms"] == pytest.approx(1e300)


def test_histograms(device):
    values = np.arange(6400) // 100
    model = write_gguf("m.gguf", [floats("flat", [*values, np.nan]), floats("constant", [1, 1])])
    assert report("stats", model, "--histogram")["tensors"][0]["histogram"] == [100] * 64
    assert "█" * 64 in run("stats", model, "--histogram").text


def test_a_histogram_of_several_chunks(device):
    values = np.sort(np.random.default_rng(0).integers(0, 65, 3_000_000)).astype(np.float32)
    [actual] = report("stats", write_gguf("m.gguf", [floats("x", values)]), "--histogram", "--memory", "2MiB")[
        "tensors"
    ]
    assert actual["histogram"] == np.histogram(values, 64)[0].tolist()


def test_diff_agrees_with_numpy(device):
    a, b = awkward(1), awkward(2)
    b[:1000] = a[:1000]
    b[2000] = np.nan
    models = [write_gguf(f"{name}.gguf", [floats("x", values)]) for name, values in (("a", a), ("b", b))]
    [actual] = report("diff", *models, "--memory", "2MiB", "--tolerance", 99, status=1)["tensors"]
    x, y = (values[np.isfinite(a) & np.isfinite(b)].astype(np.float64) for values in (a, b))
    norm = np.linalg.norm
    assert (actual["status"], actual["count"], actual["first"]) == ("differs", ((a != b) & ~np.isnan(a)).sum(), [1000])
    expected = [np.abs(x - y).max(), norm(x - y) / np.sqrt(x.size), norm(x - y) / norm(x), x @ y / norm(x) / norm(y)]
    assert [actual[key] for key in ("max_abs", "rmse", "relative", "cosine")] == pytest.approx(expected, rel=1e-9)


def test_diff_is_by_value_across_types(device):
    assert report("diff", TYPES_MODEL, VECTORS / "types-as-f32.gguf")["same"]


def test_tolerance_and_storage_keys():
    run("dequantize", TINY_MODEL, "--dtype", "bf16", "-o", "narrow.gguf")
    assert "█" in run("diff", TINY_MODEL, "narrow.gguf", status=1).text
    result = report("diff", TINY_MODEL, "narrow.gguf", "--tolerance", 0.01)
    assert result["same"]
    assert result["metadata"] == [{"key": "general.file_type", "a": 15, "b": 32}]


def test_each_status():
    a = write_gguf("a.gguf", [floats("same", [np.nan]), floats("zero", [0]), floats("shape", [1, 2]), floats("a", [1])])
    [b, _] = write_shards(
        "b", [[floats("b", [1]), floats("shape", [[1], [2]])], [floats("zero", [1]), floats("same", [np.nan])]]
    )
    tensors = {tensor["name"]: tensor for tensor in report("diff", a, b, status=1)["tensors"]}
    assert {name: tensor["status"] for name, tensor in tensors.items()} == {
        "same": "equal",
        "zero": "differs",
        "shape": "shape",
        "a": "only-a",
        "b": "only-b",
    }
    assert tensors["zero"]["relative"] == "inf"


def test_keys_count_unless_only_tensors_do():
    models = [write_gguf(f"{name}.gguf", keys={"name": name}) for name in "ab"]
    assert report("diff", *models, status=1)["metadata"] == [{"key": "name", "a": "a", "b": "b"}]
    run("diff", *models, "--tensors-only")
    run("diff", models[0], status=2)
