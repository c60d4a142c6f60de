import math

import numpy as np
from model_files import Tensor, floats, write_gguf
from program import CASES, TINY_MODEL, refusal, report, run


def test_json_locates_each_tensor():
    model = write_gguf("m.gguf", [floats("a", [1, 2]), floats("b", [[3, 4, 5]])], {"k": [[1, 2], [3]], "n": math.nan})
    info = report("info", model)
    assert (info["version"], info["byte_order"], info["alignment"], info["files"]) == (3, "little", 32, ["m.gguf"])
    assert info["metadata"] == {"k": [[1, 2], [3]], "n": "nan"}
    offset = info["tensors"][1].pop("offset")
    assert info["tensors"][1] == {"name": "b", "type": "F32", "shape": [3, 1], "bytes": 12, "file": "m.gguf"}
    assert np.fromfile(model, np.float32, 3, offset=offset).tolist() == [3, 4, 5]


def test_every_scalar_type_keeps_its_value():
    values = {
        "B": 255,
        "b": -128,
        "H": 65535,
        "h": -1,
        "I": 2**32 - 1,
        "i": -(2**31),
        "Q": 2**64 - 1,
        "q": -(2**63),
        "f": 0.5,
        "d": 0.1,
        "?": True,
    }
    for order in "<>":
        model = write_gguf("m.gguf", keys={code: (code, value) for code, value in values.items()}, order=order)
        assert report("info", model)["metadata"] == values


def test_text_shortens_arrays_and_totals_the_types():
    text = run("info", TINY_MODEL).text
    assert '"<unk>", "<s>"' in text
    assert "<0xFF>" not in text
    assert ["Q4_K", "5", "294912", "162.0", "KiB", "4.50"] in [line.split() for line in text.splitlines()]


def test_a_key_is_printed_alone():
    model = write_gguf("m.gguf", keys=[("t", "a\n\tb"), ("n", 7), ("n", 8), ("list", list(range(20)))])
    assert run("info", model, "--key", "t").text == "a\n\tb"
    assert run("info", model, "--key", "n").text == "7\n"
    assert report("info", model, "--key", "list") == list(range(20))
    assert "missing" in refusal("info", model, "--key", "missing", status=2)


def test_damage_is_listed_with_a_warning():
    result = run("info", CASES / "truncated.gguf")
    assert "lacks 100 bytes" in result.stderr
    assert not run("info", CASES / "truncated.gguf", "-q").stderr
    [tensor] = report("info", write_gguf("m.gguf", [Tensor("t", 36, (4,))]))["tensors"]
    assert (tensor["type"], tensor["bytes"]) == ("unknown(36)", None)
