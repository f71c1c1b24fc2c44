"""What the files of a Hugging Face model say is followed, as transformers follows it."""

import json

import numpy as np
import pytest
from decoder import SIZES, Decoder, safetensors
from harness import npusim

PROMPT = [5, 17, 80, 3, 3, 41, 62, 9]
USUAL = 1e4 ** -(np.arange(4) / 4)
EMBEDDING, HEAD = "model.embed_tokens.weight", "lm_head.weight"
LONG = {"type": "longrope", "short_factor": [1, 1, 2, 2], "long_factor": [1, 2, 3, 4]}


def generate(folder, *words, **checks):
    return npusim("generate", folder, "--soc", "genio-720", "--context", 32, *words, **checks)


def continued(folder, *words, **checks):
    prompt = ["--token-ids", ",".join(map(str, PROMPT)), "--chunk-tokens", 3]
    return generate(folder, *prompt, "--output-dir", folder / "out", *words, **checks)


def greedy(decoder, count=6, rule=lambda logits, text: logits):
    text = list(PROMPT)
    for _ in range(count):
        text.append(int(rule(decoder.logits(text)[-1], text).argmax()))
    return text[len(PROMPT) :]


def assert_first_logits(folder, decoder):
    continued(folder, "--cpu-only", "--new-tokens", 1)
    wanted = decoder.logits(PROMPT)[-1:]
    np.testing.assert_allclose(np.load(folder / "out/output_0.npy"), wanted, atol=1e-4)


def write(path, keys):
    path.write_text(json.dumps(keys))


@pytest.mark.parametrize(
    "scaling, frequencies, gain",
    [
        ({"type": "linear", "factor": 4}, USUAL / 4, 1),
        # Twice the trained length makes the base (3 * 2 - 2) ** (8 / 6) times as large.
        ({"type": "dynamic", "factor": 3}, (1e4 * 4 ** (8 / 6)) ** -(np.arange(4) / 4), 1),
        # In 2048 tokens, pair 1.008 makes 32 turns and pair 2.5 one, so the ramp is from 1 to 3.
        (
            {"type": "yarn", "factor": 4, "original_max_position_embeddings": 2048},
            USUAL * [1, 1, 0.625, 0.25],
            1 + np.log(4) / 10,
        ),
        (LONG | {"factor": 4}, USUAL / [1, 2, 3, 4], 2**0.5),
        (LONG | {"original_max_position_embeddings": 8}, USUAL / [1, 1, 2, 2], 1),
        ({"type": "proportional", "partial_rotary_factor": 0.5}, USUAL * [1, 1, 0, 0], 1),
        ({"type": "default", "partial_rotary_factor": 0.5}, USUAL, 1),
    ],
)
def test_rope_scaling_takes_the_place_of_rope_parameters(scaling, frequencies, gain, tmp_path):
    saved = {"rope_type": "default", "rope_theta": 500}
    decoder = Decoder(rope_parameters=saved, rope_scaling=scaling, max_position_embeddings=4)
    decoder.frequencies, decoder.gain = frequencies, gain
    assert_first_logits(decoder.save(tmp_path), decoder)


@pytest.mark.parametrize("omitted", [EMBEDDING, HEAD, None])
def test_either_tied_matrix_stands_for_the_other(omitted, tmp_path):
    decoder = Decoder(tie_word_embeddings=True)
    if omitted:
        decoder.weights[HEAD] = decoder.weights[EMBEDDING]
    kept = {name: value for name, value in decoder.weights.items() if name != omitted}
    (decoder.save(tmp_path) / "model.safetensors").write_bytes(safetensors(kept))
    assert_first_logits(tmp_path, decoder)


def test_only_the_named_weights_are_read(tmp_path):
    decoder = Decoder()
    others = {name: -value for name, value in decoder.weights.items()}
    (decoder.save(tmp_path) / "other.safetensors").write_bytes(safetensors(others))
    assert_first_logits(tmp_path, decoder)
    (tmp_path / "model.safetensors").rename(tmp_path / "a.safetensors")
    assert "twice" in continued(tmp_path, "--cpu-only", status=2).err
    places = dict.fromkeys(decoder.weights, "a.safetensors")
    write(tmp_path / "model.safetensors.index.json", {"weight_map": places})
    assert_first_logits(tmp_path, decoder)


def test_a_multimodal_model_runs_its_text_config(tmp_path):
    decoder = Decoder()
    nested = {k.replace("model.", "model.text_model."): v for k, v in decoder.weights.items()}
    (tmp_path / "model.safetensors").write_bytes(safetensors(nested))
    wanted = greedy(decoder, 2)
    outer = {"model_type": "idefics3", "vision_config": {}, "rope_theta": 5}
    text = SIZES | {"eos_token_id": wanted[0]}
    write(tmp_path / "config.json", outer | {"text_config": text, "eos_token_id": wanted[1]})
    assert_first_logits(tmp_path, decoder)
    assert continued(tmp_path, "--cpu-only")["tokens"] == wanted
    assert "vision_config" in generate(tmp_path).diagnostic("text-model-only")["message"]


def test_generation_config_has_the_end_tokens_and_the_length(tmp_path):
    decoder = Decoder()
    wanted = greedy(decoder)
    decoder.config["eos_token_id"] = wanted[0]
    for keys, count in [
        ({"eos_token_id": [89, wanted[2]]}, 3),
        ({"max_new_tokens": 4}, 4),
        ({"max_length": len(PROMPT) + 2}, 2),
    ]:
        write(decoder.save(tmp_path) / "generation_config.json", keys)
        assert continued(tmp_path, "--cpu-only")["tokens"] == wanted[:count]


def without(logits, tokens):
    return np.where(np.isin(np.arange(len(logits)), tokens), -np.inf, logits)


def penalised(logits, text):
    logits[text] *= np.where(logits[text] < 0, 9, 1 / 9)
    return logits


FIRST, SECOND = greedy(Decoder(), 2)


@pytest.mark.parametrize(
    "keys, rule",
    [
        ({"repetition_penalty": 9}, penalised),
        ({"no_repeat_ngram_size": 1}, without),
        ({"suppress_tokens": [SECOND]}, lambda x, text: without(x, [SECOND])),
        (
            {"begin_suppress_tokens": [FIRST]},
            lambda x, text: without(x, [FIRST] * (text == PROMPT)),
        ),
        (
            {"bad_words_ids": [[FIRST, SECOND]]},
            lambda x, text: without(x, [SECOND] * (text[-1] == FIRST)),
        ),
        ({"sequence_bias": [[[7], 50.0]]}, lambda x, text: x + 50 * (np.arange(90) == 7)),
        ({"eos_token_id": FIRST, "min_new_tokens": 16}, lambda x, text: without(x, [FIRST])),
    ],
)
def test_the_rules_of_greedy_decoding(keys, rule, tmp_path):
    decoder = Decoder()
    write(decoder.save(tmp_path) / "generation_config.json", keys)
    assert continued(tmp_path, "--cpu-only")["tokens"] == greedy(decoder, 16, rule)
    assert greedy(decoder, 16, rule) != greedy(decoder, 16)


@pytest.mark.parametrize(
    "stored, precision",
    [({"bits": 8}, "w8a16"), ({"load_in_4bit": True}, "w4a16"), ({"quant_method": "fp8"}, "w8a16")],
)
def test_a_quantised_checkpoint_is_timed_at_its_own_width(stored, precision, tmp_path):
    Decoder(quantization_config=stored).save(tmp_path)
    assert generate(tmp_path)["precision"] == precision
    wider = generate(tmp_path, "--precision", "fp16")
    assert wider.diagnostic("stored-quantization")["severity"] == "warning"


def test_the_default_precision_keeps_the_tokens(tmp_path):
    decoder = Decoder()
    result = continued(decoder.save(tmp_path))
    assert (result["precision"], result["tokens"]) == ("fp16", greedy(decoder, 16))
    assert "tokens-differ" in continued(tmp_path, "--precision", "w4a16").codes

    decoder.weights["model.layers.0.mlp.down_proj.weight"] *= 2**20  # Past the range of fp16.
    result = continued(decoder.save(tmp_path))
    assert (result["precision"], result["tokens"]) == ("fp32", greedy(decoder, 16))
    assert "tokens-need-fp32" in result.codes
