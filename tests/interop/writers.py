"""Writes models with the gguf package: tiny random ones, and real ones from Hugging Face."""

import json
import re
from pathlib import Path

import numpy as np
from safetensors.torch import load_file

import gguf

BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]
LETTERS = list("▁abcdefghijklmnopqrstuvwxyz")
SPELLING_TOKENIZER = {
    "tokenizer.ggml.model": "llama",
    "tokenizer.ggml.tokens": ["<unk>", "<s>", "</s>", *BYTE_TOKENS, *LETTERS],
    "tokenizer.ggml.token_type": [2, 3, 3] + [6] * len(BYTE_TOKENS) + [1] * len(LETTERS),
}


def write(path, architecture, settings, keys, tensors):
    """A tensor is an array, or a pair of its bytes and their type."""
    writer = gguf.GGUFWriter(path, architecture)
    for key, value in ({f"{architecture}.{key}": value for key, value in settings.items()} | keys).items():
        writer.add_key_value(
            key, value, gguf.GGUFValueType.UINT32 if type(value) is int else gguf.GGUFValueType.get_type(value)
        )
    for name, values in tensors.items():
        if isinstance(values, tuple):
            writer.add_tensor(name, values[0], raw_dtype=values[1])
        else:
            writer.add_tensor(
                name, np.ascontiguousarray(values, np.float16 if values.dtype == np.float16 else np.float32)
            )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return Path(path)


def layer_shapes(architecture, width, head_size, heads, kv_heads, inner, experts):
    queries, keys = heads * head_size, kv_heads * head_size
    shapes = {"attn_norm": [width], "ffn_norm": [width], "attn_output": [width, queries]}
    if architecture in ("phi3", "gpt2"):
        up = 2 * inner if architecture == "phi3" else inner
        return shapes | {"attn_qkv": [queries + 2 * keys, width], "ffn_up": [up, width], "ffn_down": [width, inner]}
    shapes |= {"attn_q": [queries, width], "attn_k": [keys, width], "attn_v": [keys, width]}
    if architecture in ("qwen3", "qwen3moe", "gemma3"):
        shapes |= {"attn_q_norm": [head_size], "attn_k_norm": [head_size]}
    if architecture.startswith("gemma"):
        shapes |= {"post_attention_norm": [width], "post_ffw_norm": [width]}
    mlp = {"ffn_gate": [inner, width], "ffn_up": [inner, width], "ffn_down": [width, inner]}
    if experts:
        mlp = {f"{name}_exps": [experts, *shape] for name, shape in mlp.items()} | {"ffn_gate_inp": [experts, width]}
    return shapes | mlp


def tiny_model(
    path,
    architecture,
    *,
    tied,
    layers=2,
    width=64,
    head_size=16,
    biases="$^",
    settings=(),
    factors=(),
    keys=SPELLING_TOKENIZER,
    changed=(),
):
    """`biases` is a pattern for the tensors that have one. `factors` are tensors of rope factors. `changed` are other
    tensors, to add or to replace."""
    heads, inner = 4, width * 3 // 2 if width < 256 else width
    kv_heads = heads if architecture == "gpt2" else 2
    settings = {
        "block_count": layers,
        "context_length": 256,
        "embedding_length": width,
        "feed_forward_length": inner,
        "attention.head_count": heads,
        "attention.head_count_kv": kv_heads,
        "attention.key_length": head_size,
        "attention.value_length": head_size,
        "attention.layer_norm_epsilon" if architecture == "gpt2" else "attention.layer_norm_rms_epsilon": 1e-3,
    } | dict(settings)
    vocabulary = len(keys["tokenizer.ggml.tokens"])
    shapes = {"token_embd": [vocabulary, width], "output_norm": [width]} | (
        {} if tied else {"output": [vocabulary, width]}
    )
    if architecture == "gpt2":
        shapes["position_embd"] = [256, width]
    inner = settings.get("expert_feed_forward_length", inner)
    each = layer_shapes(architecture, width, head_size, heads, kv_heads, inner, settings.get("expert_count"))
    shapes |= {f"blk.{layer}.{name}": shape for layer in range(layers) for name, shape in each.items()}

    random = np.random.default_rng(1)
    tensors = {f"{name}.weight": values for name, values in dict(factors).items()}
    for name, shape in shapes.items():
        tensors[f"{name}.weight"] = (
            random.normal(1, 0.3, shape) if len(shape) == 1 else random.normal(0, shape[-1] ** -0.5, shape)
        )
        if re.search(biases, name):
            tensors[f"{name}.bias"] = random.normal(0, 0.3, shape[0])
    return write(path, architecture, settings, keys, tensors | dict(changed))


def bpe_keys(tokenizer, pre):
    """From the contents of a tokenizer.json."""
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    kinds = {token["content"]: 3 if token["special"] else 4 for token in tokenizer["added_tokens"]}
    tokens = sorted(ids, key=ids.get)
    return {
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": pre,
        "tokenizer.ggml.tokens": tokens,
        "tokenizer.ggml.token_type": [kinds.get(token, 1) for token in tokens],
        "tokenizer.ggml.merges": [
            merge if isinstance(merge, str) else " ".join(merge) for merge in tokenizer["model"]["merges"]
        ],
    }


def original_weights(folder):
    """Without GPT-2's attention masks, which are not weights."""
    return {
        name: values
        for name, values in load_file(folder / "model.safetensors").items()
        if not name.endswith(".attn.bias")
    }


def real_model(path, folder):
    """SmolLM2 or GPT-2, unquantized, with the changes that llama.cpp expects."""
    config = json.loads((folder / "config.json").read_text())
    architecture = config["model_type"]
    if architecture == "gpt2":
        sizes = [config["n_layer"], config["n_ctx"], config["n_embd"], 4 * config["n_embd"], config["n_head"]]
        settings = {"attention.layer_norm_epsilon": config["layer_norm_epsilon"]}
    else:
        sizes = [
            config[key]
            for key in (
                "num_hidden_layers",
                "max_position_embeddings",
                "hidden_size",
                "intermediate_size",
                "num_attention_heads",
            )
        ]
        settings = {
            "attention.layer_norm_rms_epsilon": config["rms_norm_eps"],
            "attention.head_count_kv": config["num_key_value_heads"],
            "rope.freq_base": float(config["rope_theta"]),
        }
    settings |= zip(
        ["block_count", "context_length", "embedding_length", "feed_forward_length", "attention.head_count"],
        sizes,
        strict=True,
    )

    keys = bpe_keys(
        json.loads((folder / "tokenizer.json").read_text()), "gpt-2" if architecture == "gpt2" else "smollm"
    )
    keys |= {f"tokenizer.ggml.{role}_token_id": config[f"{role}_token_id"] for role in ("bos", "eos")}
    if template := json.loads((folder / "tokenizer_config.json").read_text()).get("chat_template"):
        keys["tokenizer.chat_template"] = template

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH[architecture.upper()], sizes[0])
    tensors = {}
    for name, stored in original_weights(folder).items():
        values = stored.float().numpy()
        if re.search(r"c_(attn|proj|fc)\.weight", name):
            values = values.T
        if re.search(r"[qk]_proj", name):
            head = values.reshape(-1, sizes[2] // sizes[4], sizes[2])
            values = np.stack(np.split(head, 2, axis=1), axis=2).reshape(values.shape)
        tensors[names.get_name(name, try_suffixes=(".weight", ".bias"))] = values
    return write(path, architecture, settings, keys, tensors)
