"""Each exported tokenizer gives llama.cpp's ids. The vocabularies are trained on the text, so every cut in it shows."""

import io
import json
from pathlib import Path

import llama_cpp
import pytest
import sentencepiece
import tokenizers
from program import run
from transformers import AutoTokenizer
from writers import bpe_keys, tiny_model

TEXT = (Path(__file__).parent / "text.txt").read_bytes().decode()
MARKED = f"<s>{TEXT}<|user|>  next <tool>word</s>"
PRE_TOKENIZERS = (
    "gpt-2 phi-2 smollm starcoder refact llama-bpe llama3 llama-v3 dbrx smaug-bpe qwen2 deepseek-r1-qwen tekken gpt-4o"
)


def assert_same_ids(keys, architecture="llama", **options):
    model = tiny_model("tiny.gguf", architecture, tied=True, keys=keys, **options)
    run("dequantize", model, "--format", "hf", "-o", "folder")
    tokenizer = AutoTokenizer.from_pretrained("folder")
    for text in (TEXT, MARKED, " " + TEXT[::-1]):
        assert tokenizer.encode(text) == llama_cpp.tokenize(model, text)
    assert tokenizer.decode(tokenizer.encode(TEXT), skip_special_tokens=True) == TEXT


def byte_level_keys(pre):
    trained = tokenizers.Tokenizer(tokenizers.models.BPE())
    trained.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    alphabet = tokenizers.pre_tokenizers.ByteLevel.alphabet()
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=700, initial_alphabet=alphabet, special_tokens=["<s>", "</s>", "<|user|>"]
    )
    trained.train_from_iterator([TEXT], trainer)
    trained.add_tokens(["<tool>"])
    keys = bpe_keys(json.loads(trained.to_str()), pre) | {
        "tokenizer.ggml.bos_token_id": 0,
        "tokenizer.ggml.eos_token_id": 1,
    }
    # No merge reaches this word.
    keys["tokenizer.ggml.tokens"].append("Ġeight")
    keys["tokenizer.ggml.token_type"].append(1)
    return keys


def sentencepiece_keys():
    stored = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TEXT.splitlines()),
        model_writer=stored,
        model_type="bpe",
        vocab_size=600,
        byte_fallback=True,
        character_coverage=1.0,
        allow_whitespace_only_pieces=True,
        remove_extra_whitespaces=False,
        normalization_rule_name="identity",
        control_symbols=["<|user|>", "<|endoftext|>"],
        user_defined_symbols=["<tool>"],
        minloglevel=2,
    )
    trained = sentencepiece.SentencePieceProcessor(model_proto=stored.getvalue())
    tokens = [trained.id_to_piece(i) for i in range(len(trained))]
    kinds = [
        2 if trained.is_unknown(i) else 3 if trained.is_control(i) else 6 if trained.is_byte(i) else 1
        for i in range(len(trained))
    ]
    kinds[tokens.index("<tool>")] = 4
    # As in Llama 2, all runs of spaces have one score.
    scores = [-1e9 if set(token) == {"▁"} else trained.get_score(i) for i, token in enumerate(tokens)]
    return {
        "tokenizer.ggml.model": "llama",
        "tokenizer.ggml.tokens": tokens,
        "tokenizer.ggml.token_type": kinds,
        "tokenizer.ggml.scores": scores,
    }


@pytest.mark.parametrize("pre", PRE_TOKENIZERS.split())
def test_byte_level(pre):
    assert_same_ids(byte_level_keys(pre))


@pytest.mark.parametrize("pre", ["qwen2", "llama-bpe"])
def test_qwen2_whose_tokenizer_transformers_would_replace(pre):
    assert_same_ids(byte_level_keys(pre) | {"tokenizer.ggml.add_bos_token": True}, "qwen2", biases="attn_[qkv]")


@pytest.mark.parametrize(
    ("architecture", "keys"),
    [
        ("llama", {}),
        ("llama", {"tokenizer.ggml.add_bos_token": False}),
        ("gemma3", {"tokenizer.ggml.add_space_prefix": False}),
        ("phi3", {"general.name": "Phi-3 mini"}),
    ],
)
def test_sentencepiece(architecture, keys):
    assert_same_ids(sentencepiece_keys() | keys, architecture)
