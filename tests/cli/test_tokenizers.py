"""What an exported tokenizer holds. tests/interop runs such tokenizers against their originals."""

import json
from pathlib import Path

import pytest
from model_files import write_exportable
from program import MODELS, refusal, run

NORMAL, CONTROL = 1, 3


def read(name):
    return json.loads(Path("out", name).read_text())


def export(tokens, *options, **keys):
    """`tokens` is a list, or gives each one's type."""
    if isinstance(tokens, dict):
        keys["token_type"] = list(tokens.values())
    keys = {
        f"tokenizer.ggml.{key}": value for key, value in ({"model": "llama", "tokens": list(tokens)} | keys).items()
    }
    run("dequantize", write_exportable("m.gguf", keys=keys), "--format", "hf", "-o", "out", "--force", *options)


def test_markers_that_are_typed_as_normal():
    run("dequantize", MODELS / "plain-markers.gguf", "--format", "hf", "-o", "out")
    added = {token["content"] for token in read("tokenizer.json")["added_tokens"] if token["special"]}
    assert added == {"<unk>", "<s>", "</s>", "<start_of_turn>", "<end_of_turn>"}


@pytest.mark.parametrize(
    ("tokens", "eos", "expected"),
    [
        ({"<eos>": CONTROL, "</s>": NORMAL, "<end_of_turn>": NORMAL}, 2, [2, 0]),
        ({"</s>": CONTROL, "<|end|>": CONTROL, "<|endoftext|>": CONTROL}, 2, [2, 0, 1]),
        ({"<|end|>": CONTROL, "<|call|>": CONTROL, "<|return|>": CONTROL}, 2, [2, 1]),
    ],
    ids=["gemma", "phi3", "harmony"],
)
def test_the_ids_that_end_generation(tokens, eos, expected):
    export(tokens, eos_token_id=eos)
    assert read("generation_config.json")["eos_token_id"] == expected


def test_a_repeated_end_token_is_listed_once():
    export(["a", "b", *["<|im_end|>"] * 1000], "--no-tokenizer")
    assert read("generation_config.json")["eos_token_id"] == 2


@pytest.mark.parametrize("score", [0.0, -1000.0])
def test_flat_scores_give_way_to_stored_merges_and_then_to_ids(score):
    tokens = ["a", "b", "c", "bc", "ab", "abc"]
    export(tokens, scores=[score] * 6)
    assert read("tokenizer.json")["model"]["merges"] == [["b", "c"], ["a", "b"], ["ab", "c"], ["a", "bc"]]
    export(tokens, scores=[score] * 6, merges=["a b", "ab c"])
    assert read("tokenizer.json")["model"]["merges"] == [["a", "b"], ["ab", "c"]]


@pytest.mark.parametrize("pre", ["tekken", "gpt-4o"])
def test_combining_marks_count_as_letters(pre):
    export(["a"], model="gpt2", pre=pre)
    assert r"\p{M}" in read("tokenizer.json")["pre_tokenizer"]["pretokenizers"][0]["pattern"]["Regex"]


def test_the_limit_of_merges_is_named():
    keys = {"tokenizer.ggml.model": "llama", "tokenizer.ggml.tokens": ["a" * n for n in range(1, 600)]}
    assert "limit" in refusal(
        "dequantize", write_exportable("m.gguf", keys=keys), "--format", "hf", "-o", "out", status=3
    )


def test_llama_2s_runs_of_spaces_rank_last_without_scores():
    tokens = [f"<{number}>" for number in range(32000)]
    tokens[259:263] = ["▁▁", "▁t", "▁", "t"]
    export(tokens)
    assert read("tokenizer.json")["model"]["merges"] == [["▁", "t"], ["▁", "▁"]]
