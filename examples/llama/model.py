"""A Llama-style model on generated kernels. PyTorch itself only looks up rows and writes to the cache."""

from typing import Any, NamedTuple

import torch
from specs import PAGE_SIZE


class Launch(NamedTuple):
    op: str
    shape: tuple[int, ...]


def quantise(weight: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """int8, with a float16 scale for each output channel."""
    scale = (weight.abs().amax(1, keepdim=True) / 127).clamp(min=2**-14).half()
    return (weight / scale).round().clamp(-127, 127).to(torch.int8), scale


class Model:
    """Takes the weights of a model of the transformers library, and serves one sequence of up to `length` tokens."""

    def __init__(self, source: Any, ops: Any, length: int, int8: bool) -> None:
        self.ops, self.config, self.length = ops, source.config, 0
        self.launches: list[Launch] = []

        def operand(*linears: Any) -> tuple[torch.Tensor, ...]:
            weight = torch.cat([linear.weight.detach() for linear in linears])
            return tuple(part.t() for part in (quantise(weight) if int8 else [weight.half()]))

        body, pages = source.model, -(-length // PAGE_SIZE)
        self.embedding, self.norm = body.embed_tokens.weight.detach().clone(), body.norm.weight.detach()
        self.head = operand(source.lm_head)
        self.layers = [
            {
                "norms": (layer.input_layernorm.weight.detach(), layer.post_attention_layernorm.weight.detach()),
                **{name: operand(getattr(layer.self_attn, f"{name}_proj")) for name in "qkvo"},
                "gate_up": operand(layer.mlp.gate_proj, layer.mlp.up_proj),
                "down": operand(layer.mlp.down_proj),
                "cache": torch.zeros(2, pages, PAGE_SIZE, self.config.num_key_value_heads, self.config.head_dim).half(),
            }
            for layer in body.layers
        ]
        self.page_table = torch.arange(pages, dtype=torch.int32)[None]
        angles = torch.arange(length)[:, None] * body.rotary_emb.inv_freq
        self.cos, self.sin = angles.cos(), angles.sin()

    def step(self, tokens: list[int]) -> tuple[torch.Tensor, int]:
        """The logits after these further tokens, and the likeliest next one."""
        self.launches, start, count = [], self.length, len(tokens)
        self.length += count
        angles, dim = (self.cos[start : self.length], self.sin[start : self.length]), self.config.head_dim
        lengths = torch.tensor([self.length], dtype=torch.int32)
        x = self.embedding[tokens]
        for layer in self.layers:
            h = self._normed(x, layer["norms"][0])
            q, k = (self._project("rotated", h, layer[name], *angles) for name in "qk")
            for cache, new in zip(layer["cache"], (k, self._project("plain", h, layer["v"])), strict=True):
                cache.flatten(0, 1)[start : self.length] = new.view(count, -1, dim)
            self.launches.append(Launch("attend", (1, count, self.length)))
            o = self.ops.attend(q.view(1, count, -1, dim), *layer["cache"], self.page_table, lengths)
            x = self._project("added", o.view(count, -1), layer["o"], x)
            h = self._project("swiglu", self._normed(x, layer["norms"][1]), layer["gate_up"])
            x = self._project("added", h, layer["down"], x)
        logits, token = self._project("head", self._normed(x[-1:], self.norm), self.head)
        return logits[0], int(token)

    def _normed(self, x: torch.Tensor, gamma: torch.Tensor) -> torch.Tensor:
        self.launches.append(Launch("norm", tuple(x.shape)))
        return self.ops.norm(x, gamma, self.config.rms_norm_eps)

    def _project(self, op: str, a: torch.Tensor, weights: tuple[torch.Tensor, ...], *inputs: torch.Tensor) -> Any:
        self.launches.append(Launch(op, (len(a), weights[0].shape[1], a.shape[1])))
        return getattr(self.ops, op)(a, *weights, *inputs)
