"""transformers, given an exported folder, answers as llama.cpp does given the GGUF."""

import json
from pathlib import Path

import llama_cpp
import numpy as np
import pytest
import torch
from program import run
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, AutoTokenizer
from writers import original_weights, tiny_model

PROMPT = "the quick brown fox jumps over the lazy dog and runs far away"


def llama3_factors(base, original, stretch=8):
    turns = original * base ** -np.linspace(0, 1, 8, endpoint=False) / (2 * np.pi)
    return 1 / np.interp(turns, [1, 4], [1 / stretch, 1])


LINEAR = {"rope.scaling.type": "linear", "rope.scaling.factor": 4.0}
YARN = {"rope.scaling.type": "yarn", "rope.scaling.factor": 4.0, "rope.scaling.original_context_length": 64}
EXPERTS = {"expert_count": 4, "expert_used_count": 2}
WINDOW = {"attention.sliding_window": 8}
CAPS = {"attn_logit_softcapping": 3.0, "final_logit_softcapping": 2.0}
LONG = {"rope.scaling.original_context_length": 32, "rope.scaling.attn_factor": 1.3}


def long_factors(count):
    return {"rope_factors_long": np.linspace(2, 9, count), "rope_factors_short": np.linspace(1, 2, count)}


MODELS = {
    "llama": {},
    "llama wide heads": {"head_size": 32, "settings": {"rope.freq_base": 500.0}},
    "llama biases": {"biases": "attn_(q|k|v|output)|ffn_(gate|up|down)"},
    "llama linear": {"settings": LINEAR},
    "llama yarn": {"settings": YARN},
    "llama 3": {"settings": {"rope.freq_base": 500.0}, "factors": {"rope_freqs": llama3_factors(500, 64)}},
    "llama any factors": {"factors": {"rope_freqs": np.linspace(3, 1, 8)}},
    "llama experts": {"settings": EXPERTS},
    "qwen2": {"biases": "attn_[qkv]"},
    "qwen2 yarn": {"biases": "attn_[qkv]", "settings": YARN},
    "qwen3": {"head_size": 32},
    "qwen3 yarn": {"settings": YARN},
    "qwen3moe": {"head_size": 32, "settings": EXPERTS | YARN | {"expert_feed_forward_length": 48}},
    "gemma2": {"head_size": 32, "settings": WINDOW | CAPS},
    "gemma2 27b": {"head_size": 32, "layers": 46, "settings": WINDOW},
    "gemma2 linear": {"settings": WINDOW | LINEAR | {"rope.freq_base": 500.0}},
    "gemma3": {"head_size": 32, "layers": 7, "settings": WINDOW | LINEAR | {"rope.freq_base": 1e6}},
    "gemma3 27b": {"head_size": 32, "layers": 62, "settings": WINDOW},
    "gemma3 no window": {"settings": {"rope.freq_base": 500.0, "final_logit_softcapping": 2.0}},
    "phi3": {"settings": {"attention.sliding_window": 0}},
    "phi3 longrope": {"settings": LONG, "factors": long_factors(8)},
    "phi3 partial": {"settings": LONG | {"rope.dimension_count": 12}, "factors": long_factors(6)},
    "gpt2": {"biases": "norm|attn|ffn"},
}


def exported(model, *options):
    run("dequantize", model, "--format", "hf", "-o", "folder", *options)
    loaded, details = AutoModelForCausalLM.from_pretrained(
        "folder", output_loading_info=True, attn_implementation="eager"
    )
    assert not any(details.values())
    return loaded, AutoTokenizer.from_pretrained("folder")


@pytest.mark.parametrize("tied", [True, False], ids=["tied", "untied"])
@pytest.mark.parametrize("name", MODELS)
def test_tiny_models_give_llama_cpps_logits(name, tied):
    architecture = name.split()[0]
    if architecture == "gemma2" and not tied:
        pytest.skip("llama.cpp has no untied Gemma 2")
    model = tiny_model("tiny.gguf", architecture, tied=tied, **MODELS[name])
    loaded, tokenizer = exported(model, "--shard-size", "200KB")
    with torch.no_grad():
        logits = loaded(**tokenizer(PROMPT, return_tensors="pt")).logits[0, -1].numpy()
    expected = llama_cpp.last_logits(model, PROMPT)
    # llama.cpp looks GELU up in a table of halves.
    tolerance = 1e-2 if architecture.startswith(("gemma", "gpt2")) else 1e-4
    assert np.linalg.norm(logits - expected) < tolerance * np.linalg.norm(expected)


def test_llama3_scaling_is_recognised():
    model = tiny_model(
        "tiny.gguf",
        "llama",
        tied=True,
        settings={"rope.freq_base": 5e5},
        factors={"rope_freqs": llama3_factors(5e5, 8192, 32)},
    )
    run("dequantize", model, "--format", "hf", "-o", "folder")
    scaling = json.loads(Path("folder/config.json").read_text())["rope_scaling"]
    assert (scaling["rope_type"], scaling["factor"], scaling["original_max_position_embeddings"]) == (
        "llama3",
        32,
        8192,
    )


@pytest.fixture(params=["smollm", "gpt2", "stories"])
def real_model(request):
    if request.param == "stories":
        return request.getfixturevalue("corpus") / "mutablelogic--go-llama--stories260K.gguf"
    return request.getfixturevalue(request.param)[0]


def test_real_models_continue_as_in_llama_cpp(real_model):
    loaded, tokenizer = exported(real_model)
    prompt = "Once upon a time, there was a little"
    ids = loaded.generate(**tokenizer(prompt, return_tensors="pt"), max_new_tokens=24, do_sample=False)
    # Under load, llama-completion can print its last token twice, so it is asked for more.
    expected = prompt + llama_cpp.continuation(real_model, prompt, tokens=28)
    assert ids.shape[1] == len(tokenizer.encode(prompt)) + 24
    assert expected.startswith(tokenizer.decode(ids[0], skip_special_tokens=True).rstrip("\n"))

    text = (Path(__file__).parent / "text.txt").read_bytes().decode()
    assert tokenizer.encode(text) == llama_cpp.tokenize(real_model, text)


@pytest.mark.parametrize(("name", "dtype", "prefix"), [("smollm", "bf16", ""), ("gpt2", "f32", "transformer.")])
def test_real_models_return_to_their_original_weights(request, name, dtype, prefix):
    model, original = request.getfixturevalue(name)
    run("dequantize", model, "--format", "hf", "--dtype", dtype, "-o", "folder")
    actual = load_file("folder/model.safetensors")
    for key, expected in original_weights(original).items():
        assert torch.equal(actual.pop(prefix + key).view(torch.int16), expected.view(torch.int16)), key
    assert not actual


def test_the_chat_template_survives(smollm):
    model, original = smollm
    chat = [{"role": "user", "content": "Hello"}]
    expected = AutoTokenizer.from_pretrained(original).apply_chat_template(chat, add_generation_prompt=True)
    assert exported(model)[1].apply_chat_template(chat, add_generation_prompt=True) == expected
