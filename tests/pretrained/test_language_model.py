"""`npusim generate` against transformers."""

import numpy as np
import pytest
import torch
import transformers
from harness import npusim
from huggingface_hub import snapshot_download

SMALL = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "vocab_size": 90,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": 89,
}
LLAMA3 = {
    "rope_type": "llama3",
    "rope_theta": 500.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}
LONG = {
    "rope_type": "longrope",
    "rope_theta": 1e4,
    "short_factor": [1.0, 1.5, 2.0],
    "long_factor": [2.0, 3.0, 4.0],
    "partial_rotary_factor": 0.75,
}


def generate(folder, prompt, *words):
    tokens = ",".join(map(str, prompt))
    return npusim(
        "generate", folder, "--soc", "genio-720", "--cpu-only", "--token-ids", tokens, *words
    )["tokens"]


def test_smollm2_gives_the_same_16_tokens():
    folder = snapshot_download(
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        allow_patterns=["*.json", "model.safetensors", "merges.txt"],
        ignore_patterns=["*/*"],
    )
    question = [{"role": "user", "content": "Why is the sky blue?"}]
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    prompt = tokenizer.apply_chat_template(question, add_generation_prompt=True, return_dict=True)[
        "input_ids"
    ]
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    wanted = model.generate(torch.tensor([prompt]), max_new_tokens=16, do_sample=False)[
        0, len(prompt) :
    ].tolist()
    assert len(wanted) == 16
    assert generate(folder, prompt, "--context", 128) == wanted
    tokens = ",".join(map(str, prompt))
    for soc in ("tda4vm", "genio-720"):
        result = npusim("generate", folder, "--soc", soc, "--token-ids", tokens, "--context", 128)
        assert result["tokens"] == wanted
    assert result["precision"] == "fp16"


WHOLE_LONG = {"rope_type": "longrope", "short_factor": [1.0] * 4, "long_factor": [2.0, 3, 4, 5]}


@pytest.mark.parametrize(
    "kind, rope",
    [
        ("llama", {"rope_type": "dynamic", "factor": 3.0}),
        ("llama", {"rope_type": "yarn", "factor": 4.0, "beta_slow": 0.1, "truncate": False}),
        ("llama", WHOLE_LONG),
        ("phi3", WHOLE_LONG),
    ],
)
def test_a_text_that_outgrows_the_trained_length(kind, rope, tmp_path):
    torch.manual_seed(0)
    lengths = {"max_position_embeddings": 12, "original_max_position_embeddings": 12}
    config = transformers.AutoConfig.for_model(kind, **SMALL, **lengths, rope_scaling=dict(rope))
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    with torch.no_grad():
        for weights in model.parameters():
            weights += 0.2 * torch.randn_like(weights)
    model.generation_config.update(repetition_penalty=1.5, no_repeat_ngram_size=2)
    model.save_pretrained(tmp_path)
    prompt = torch.randint(2, 89, (1, 9))
    wanted = model.generate(
        prompt, max_new_tokens=16, output_logits=True, return_dict_in_generate=True
    )
    tokens = generate(tmp_path, prompt[0].tolist(), "--context", 32, "--output-dir", tmp_path)
    assert tokens == wanted.sequences[0, 9:].tolist()
    logits = np.load(tmp_path / "output_0.npy")
    np.testing.assert_allclose(logits, torch.cat(wanted.logits), atol=1e-4)


@pytest.mark.parametrize(
    "kind, settings",
    [
        ("llama", {"rope_parameters": LLAMA3, "attention_bias": True, "mlp_bias": True}),
        ("mistral", {"sliding_window": 5}),
        ("qwen2", {"tie_word_embeddings": True}),
        ("qwen3", {"head_dim": 16}),
        ("phi", {}),
        (
            "phi3",
            {
                "rope_parameters": LONG,
                "max_position_embeddings": 256,
                "original_max_position_embeddings": 64,
            },
        ),
        ("gemma", {"head_dim": 16}),
        (
            "gemma2",
            {
                "head_dim": 8,
                "sliding_window": 5,
                "attn_logit_softcapping": 0.5,
                "final_logit_softcapping": 2.0,
            },
        ),
        (
            "gemma3_text",
            {
                "head_dim": 8,
                "sliding_window": 5,
                "sliding_window_pattern": 3,
                "query_pre_attn_scalar": 8,
            },
        ),
    ],
)
def test_each_kind_gives_the_same_logits(kind, settings, tmp_path):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **SMALL, **settings)
    model = transformers.AutoModelForCausalLM.from_config(
        config, attn_implementation="eager"
    ).eval()
    with torch.no_grad():
        for weights in model.parameters():
            weights += 0.2 * torch.randn_like(weights)
        model.save_pretrained(tmp_path)
        prompt = torch.randint(2, 89, (11,)).tolist()
        tokens = generate(
            tmp_path,
            prompt,
            "--chunk-tokens",
            4,
            "--context",
            32,
            "--new-tokens",
            5,
            "--output-dir",
            tmp_path,
        )
        wanted = model(torch.tensor([prompt + tokens[:-1]])).logits[0, len(prompt) - 1 :]
    np.testing.assert_allclose(np.load(tmp_path / "output_0.npy"), wanted, atol=1e-4)
