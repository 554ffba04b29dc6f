"""Generates text with every norm, projection, RoPE, attention, SwiGLU and the output head on generated kernels.

python examples/llama/run.py [NAME_OR_FOLDER] [--int8] [--arch atlas_a2]

They run in the emulator, under the checker. Each token's logits are compared with those of transformers in float32.
"""

import argparse
import functools
import importlib
import sys
import tempfile
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from model import Launch, Model, quantise
from specs import model_specs

import catgen

BOUND = 0.01  # on the largest difference of a logit, as a share of the largest logit


class Step(NamedTuple):
    token: int
    expected: int
    error: float
    launches: int
    predicted_us: float

    @property
    def agrees(self) -> bool:
        return self.token == self.expected and self.error <= BOUND


@torch.no_grad()
def generate(source: Any, prompt: list[int], count: int, arch: str, int8: bool) -> Iterator[Step]:
    """With `int8`, the weights of `source` are rounded likewise, so that the comparison is of the kernels alone."""
    specs = {spec.name: spec for spec in model_specs(source.config, arch, int8)}
    name = f"llama_{arch}_{'int8' if int8 else 'half'}"

    @functools.cache
    def predicted(launch: Launch) -> catgen.Profile:
        return catgen.profile(specs[launch.op], launch.shape)

    with tempfile.TemporaryDirectory() as folder:
        sys.path.append(str(catgen.package(list(specs.values()), name, folder)))  # on a CPU it needs no pip
        importlib.import_module(name)
        model = Model(source, getattr(torch.ops, name), len(prompt) + count, int8)
        for linear in (module for module in source.modules() if int8 and isinstance(module, torch.nn.Linear)):
            values, scale = quantise(linear.weight)
            linear.weight = torch.nn.Parameter(values * scale.float())  # a new one, as the embedding may share the old
        tokens = list(prompt)
        for _ in range(count):
            logits, token = model.step(tokens[model.length :])
            expected = source(torch.tensor([tokens])).logits[0, -1]
            error = float((logits - expected).abs().max() / expected.abs().max())
            profiles = [predicted(launch) for launch in model.launches]
            launches, time = sum(len(it.launches) for it in profiles), sum(it.time_us for it in profiles)
            yield Step(token, int(expected.argmax()), error, launches, time)
            tokens.append(token)


def main() -> None:
    from transformers import AutoModelForCausalLM, AutoTokenizer

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", nargs="?", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--prompt", default="Why is the sky blue?")
    parser.add_argument("--tokens", type=int, default=16)
    parser.add_argument("--arch", choices=("ascend950", "atlas_a2"), default="ascend950")
    parser.add_argument("--int8", action="store_true", help="int8 weights, with a scale for each channel")
    options = parser.parse_args()
    if options.tokens < 1 or not options.prompt:
        parser.error("there is nothing to compare without a prompt and at least one token")
    try:
        source = AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32)
    except (OSError, ValueError) as error:
        sys.exit(f"{options.model} is neither a model's folder nor a model that the hub gave: {error}")
    if source.config.model_type != "llama" or source.config.attention_bias or source.config.mlp_bias:
        sys.exit(f"{options.model} is not a Llama with no biases")
    tokenizer, text = AutoTokenizer.from_pretrained(options.model), options.prompt
    if tokenizer.chat_template:
        text = tokenizer.apply_chat_template(
            [{"role": "user", "content": text}], tokenize=False, add_generation_prompt=True
        )
    steps = []
    print(f"{'token':<16}{'error':>9}{'launches':>10}{'predicted us':>14}")
    for step in generate(source, tokenizer(text).input_ids, options.tokens, options.arch, options.int8):
        other = "" if step.token == step.expected else f"  transformers has {tokenizer.decode(step.expected)!r}"
        figures = f"{step.error:>9.5f}{step.launches:>10}{step.predicted_us:>14.0f}"
        print(f"{tokenizer.decode(step.token)!r:<16}{figures}{other}", flush=True)
        steps.append(step)
    print(tokenizer.decode([step.token for step in steps]))
    if not all(step.agrees for step in steps):
        sys.exit(f"A token differs from that of transformers, or an error is over {BOUND}.")
    print(f"The tokens are those of transformers, and every error is within {BOUND}.")


if __name__ == "__main__":
    main()
