"""Each exported tokenizer gives its original's ids. The vocabularies are trained on the text, so every cut shows."""

import io
import json
from pathlib import Path

import llama_cpp
import pytest
import sentencepiece
import tokenizers
from program import MODELS, run
from transformers import AutoTokenizer
from writers import bpe_keys, tiny_model

TEXT = (Path(__file__).parent / "text.txt").read_bytes().decode()
MARKED = f"<s>{TEXT}<|user|>  next <tool>word</s>"
TEXTS = [TEXT, MARKED, " " + TEXT[::-1]]
# The pattern of OpenAI's o200k_base. Mistral's Tekken has no contractions, and takes digits one by one.
CONTRACTION = "(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
O200K = "|".join(
    [
        r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+" + CONTRACTION,
        r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*" + CONTRACTION,
        r"\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    ]
)
TEKKEN = O200K.replace(CONTRACTION, "").replace("{1,3}", "")
PRE_TOKENIZERS = "gpt-2 phi-2 smollm starcoder refact llama-bpe llama3 llama-v3 dbrx smaug-bpe qwen2 deepseek-r1-qwen"


def exported(model, **options):
    run("dequantize", model, "--format", "hf", "-o", "folder", "--force")
    return AutoTokenizer.from_pretrained("folder", **options)


def exported_from(keys):
    return exported(tiny_model("tiny.gguf", "llama", tied=True, keys=keys))


def assert_same_ids(keys, architecture="llama", **options):
    model = tiny_model("tiny.gguf", architecture, tied=True, keys=keys, **options)
    for trusting in (False, True):
        tokenizer = exported(model, trust_remote_code=trusting)
        for text in TEXTS:
            assert tokenizer.encode(text) == llama_cpp.tokenize(model, text)
        assert tokenizer.decode(tokenizer.encode(TEXT), skip_special_tokens=True) == TEXT


def trained_byte_level():
    trained = tokenizers.Tokenizer(tokenizers.models.BPE())
    trained.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    alphabet = tokenizers.pre_tokenizers.ByteLevel.alphabet()
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=700, initial_alphabet=alphabet, special_tokens=["<s>", "</s>", "<|user|>"]
    )
    trained.train_from_iterator([TEXT], trainer)
    trained.add_tokens(["<tool>"])
    return trained


def byte_level_keys(pre):
    keys = bpe_keys(json.loads(trained_byte_level().to_str()), pre) | {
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


@pytest.mark.parametrize(
    ("pre", "pattern"), {"tekken": TEKKEN, "pixtral": TEKKEN, "gpt-4o": O200K, "llama4": O200K}.items()
)
def test_patterns_that_llama_cpp_only_approximates(pre, pattern):
    original = trained_byte_level()
    keys = bpe_keys(json.loads(original.to_str()), pre)
    cut = tokenizers.pre_tokenizers.Split(tokenizers.Regex(pattern), "isolated")
    original.pre_tokenizer = tokenizers.pre_tokenizers.Sequence([cut, original.pre_tokenizer])
    original.model.ignore_merges = pattern == TEKKEN
    tokenizer = exported_from(keys)
    for text in TEXTS:
        assert tokenizer.encode(text, add_special_tokens=False) == original.encode(text).ids


@pytest.mark.parametrize(
    ("pre", "keys", "composes"),
    [("qwen2", {}, True), ("llama-bpe", {}, False), ("llama-bpe", {"tokenizer.ggml.normalizer.nfc": True}, True)],
)
def test_nfc(pre, keys, composes):
    tokenizer = exported_from(byte_level_keys(pre) | keys)
    assert (tokenizer.encode("cafe\u0301") == tokenizer.encode("caf\u00e9")) == composes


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


@pytest.mark.parametrize("score", [0.0, -1000.0])
def test_flat_scores_give_the_original_ids(score):
    keys = sentencepiece_keys()
    keys["tokenizer.ggml.scores"] = [-float(rank) for rank in range(len(keys["tokenizer.ggml.tokens"]))]
    original = tiny_model("original.gguf", "llama", tied=True, keys=keys)
    tokenizer = exported_from(keys | {"tokenizer.ggml.scores": [score] * len(keys["tokenizer.ggml.tokens"])})
    for text in TEXTS:
        assert tokenizer.encode(text) == llama_cpp.tokenize(original, text)


def test_a_space_is_added_only_at_the_start_under_that_scheme():
    tokenizer = exported_from(sentencepiece_keys() | {"tokenizer.ggml.metaspace.prepend_scheme": "first"})
    assert "".join(tokenizer.tokenize("a<|user|>b")) == "▁a<|user|>b"


def test_an_end_marker_that_is_typed_as_normal():
    model, text = MODELS / "plain-markers.gguf", "a b<end_of_turn>a"
    assert exported(model).encode(text) == llama_cpp.tokenize(model, text)
