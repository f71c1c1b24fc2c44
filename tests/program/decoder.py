"""Small language models with random weights, and what they compute, in NumPy."""

import json
import struct

import numpy as np

SIZES = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 8,
    "vocab_size": 90,
}


def safetensors(tensors, dtype="F32"):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, value in tensors.items():
        stored = value.astype("<f4")
        if dtype == "BF16":
            stored = (stored.view("<u4") >> 16).astype("<u2")
        span = [len(data), len(data) + stored.nbytes]
        header[name] = {"dtype": dtype, "shape": value.shape, "data_offsets": span}
        data += stored.tobytes()
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


class Decoder:
    """A Llama, or with a window a Mistral. It has no cache, and so rereads all tokens."""

    def __init__(self, **config):
        self.config = {"model_type": "llama"} | SIZES | config
        self.frequencies, self.gain = 1e4 ** -(np.arange(4) / 4), 1
        self.weights, self.random = {}, np.random.default_rng(1)
        self.logits([0])

    def weight(self, name, *shape):
        if name not in self.weights:
            mean, spread = (1, 0.1) if len(shape) == 1 else (0, shape[1] ** -0.5)
            value = self.random.normal(mean, spread, shape).astype("float32")
            # These digits fit bfloat16 too.
            self.weights[name] = (value.view("uint32") & 0xFFFF0000).view("float32")
        return self.weights[name].astype(float)

    def linear(self, name, x, width):
        return x @ self.weight(f"{name}.weight", width, x.shape[-1]).T

    def norm(self, name, x):
        spread = np.sqrt((x * x).mean(-1, keepdims=True) + 1e-6)
        return x / spread * self.weight(f"{name}.weight", x.shape[-1])

    def attention(self, name, x):
        def heads(which, count):
            split = self.linear(f"{name}.{which}_proj", x, 8 * count).reshape(len(x), count, 8)
            return split.repeat(4 // count, 1).transpose(1, 0, 2)

        places = np.arange(len(x))
        turn = self.gain * np.exp(1j * np.outer(places, self.frequencies))
        q, k = ((h[..., :4] + 1j * h[..., 4:]) * turn for h in (heads("q", 4), heads("k", 2)))
        back = places[:, None] - places
        seen = (back >= 0) & (back < self.config.get("sliding_window", len(x)))
        shares = np.exp((q @ k.conj().transpose(0, 2, 1)).real / np.sqrt(8)) * seen
        sums = shares / shares.sum(-1, keepdims=True) @ heads("v", 2)
        return self.linear(f"{name}.o_proj", sums.transpose(1, 0, 2).reshape(len(x), -1), 32)

    def logits(self, tokens):
        vocabulary = self.config["vocab_size"]
        x = self.weight("model.embed_tokens.weight", vocabulary, 32)[tokens]
        for layer in ("model.layers.0", "model.layers.1"):
            x = x + self.attention(f"{layer}.self_attn", self.norm(f"{layer}.input_layernorm", x))
            y = self.norm(f"{layer}.post_attention_layernorm", x)
            gate, up = (self.linear(f"{layer}.mlp.{part}_proj", y, 48) for part in ("gate", "up"))
            x = x + self.linear(f"{layer}.mlp.down_proj", gate / (1 + np.exp(-gate)) * up, 32)
        return self.linear("lm_head", self.norm("model.norm", x), vocabulary)

    def save(self, folder, dtype="F32"):
        (folder / "config.json").write_text(json.dumps(self.config))
        (folder / "model.safetensors").write_bytes(safetensors(self.weights, dtype))
        return folder
