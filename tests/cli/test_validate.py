import csv
import json
import struct

import numpy as np
import pytest
from model_files import Tensor, floats, random_q8, write_gguf, write_shards
from program import CASES, MODELS, TINY_MODEL, report, run


def rows_of(table):
    return list(csv.DictReader(table.read_text().splitlines(), delimiter="\t"))


def codes(model, status):
    return [finding["code"] for finding in report("validate", model, status=status)["findings"]]


@pytest.mark.parametrize(
    ("folder", "case"),
    [
        pytest.param(folder, case, id=case["file"])
        for folder in (CASES, MODELS)
        for case in rows_of(folder / "expected.tsv")
    ],
)
def test_each_case_gets_its_verdict(folder, case):
    found = codes(folder / case["file"], int(case["validate_exit"]))
    assert (found or ["-"])[0] == case["finding"]


def test_other_writers_files_get_their_verdicts(corpus):
    for row in rows_of(corpus / "SOURCES.tsv"):
        assert report("validate", corpus / row["file"], status=None)["verdict"] == row["verdict"], row["file"]


@pytest.mark.parametrize(
    "patterns",
    [("crabml*", "mutablelogic*"), ("*ferrox_real_test.gguf", "*split-00002*"), ("*dummy.gguf", "*dummy-00001*")],
)
def test_twins_from_other_writers_are_equal(corpus, patterns):
    assert report("diff", *(next(corpus.glob(pattern)) for pattern in patterns), "--tensors-only")["same"]


def test_every_fault_is_located(device):
    tensor, _ = random_q8("q", (4096, 300, 2))
    block = (1 * 300 + 7) * 128 + 3
    tensor.pieces[34 * block] = struct.pack("<e", np.nan)
    model = write_gguf("m.gguf", [tensor, floats("f", [[1, 2], [np.inf, np.nan]])])
    first, second = report("validate", model, "--memory", "1MiB", status=1)["findings"]
    start = report("info", model)["tensors"][0]["offset"]
    assert first | {"message": ""} == {
        "severity": "error",
        "code": "non-finite",
        "message": "",
        "tensor": "q",
        "count": 32,
        "first": [96, 7, 1],
        "offset": start + 34 * block,
    }
    assert (second["tensor"], second["count"], second["first"]) == ("f", 2, [0, 1])


@pytest.mark.parametrize(("zeros", "found"), [(2**20 - 1, []), (2**20, ["zero-data"])])
def test_a_mebibyte_of_zeros_is_a_warning(device, zeros, found):
    size = 12_000_000
    model = write_gguf(
        "m.gguf",
        [Tensor("t", "I8", (size,), {0: b"\1" * 4_000_001, 4_000_001 + zeros: b"\1" * (size - 4_000_001 - zeros)})],
    )
    assert codes(model, 0) == found
    run("validate", model, "--strict", status=len(found))


def test_structural_findings():
    one = floats("a", [1])
    assert codes(write_gguf("m.gguf", [Tensor("a", "Q8_0", (33,))]), 1)[0] == "malformed"
    assert codes(write_gguf("m.gguf", [Tensor("a", "F32", (1,), one.pieces, offset=4)]), 1)[0] == "malformed"
    assert codes(write_gguf("m.gguf", [one], {"prism.hadamard.block": 1}), 0) == ["rotated"]
    assert codes("absent.gguf", 3) == ["unreadable"]
    first, second = write_shards("s", [[one], [floats("b", [1])]])
    second.write_bytes(first.read_bytes())
    assert "shard-mismatch" in codes(first, 1)


def test_the_gravest_model_decides():
    models = [TINY_MODEL, CASES / "unknown-type.gguf", CASES / "overlap.gguf"]
    lines = run("validate", *models, "--json", status=1).text.splitlines()
    assert [json.loads(line)["verdict"] for line in lines] == ["valid", "incomplete", "invalid"]
    run("validate", *models[:2], status=3)


def test_thousands_of_faults_stay_short():
    model = write_gguf("m.gguf", [floats(f"t{i}", [np.nan]) for i in range(3000)])
    assert len(run("validate", model, status=1).text.splitlines()) < 20
    assert len(codes(model, 1)) == 3000
