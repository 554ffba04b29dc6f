"""examples/llama, on a model of two layers with random weights."""

import pytest
from kernel_specs import ROOT

torch = pytest.importorskip("torch")


@pytest.mark.parametrize(("arch", "int8"), [("ascend950", False), ("atlas_a2", True)])
def test_a_whole_model_agrees_with_transformers(monkeypatch, arch, int8):
    transformers = pytest.importorskip("transformers")
    monkeypatch.syspath_prepend(ROOT / "examples/llama")
    torch.manual_seed(0)
    sizes = {"vocab_size": 300, "hidden_size": 128, "intermediate_size": 96, "num_hidden_layers": 2}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2}
    # Weights so large that attention is far from even, and a wrong position would show.
    source = transformers.LlamaForCausalLM(transformers.LlamaConfig(**sizes, **heads, initializer_range=0.12))
    steps = list(__import__("run").generate(source, list(range(15)), 3, arch, int8))
    assert [(step.agrees, step.launches) for step in steps] == [(True, 2 * 9 + 2)] * 3, steps
    assert all(step.predicted_us > step.launches for step in steps)


@pytest.mark.parametrize(
    ("options", "says"), [(["--tokens", "0"], "^2$"), (["--prompt", ""], "^2$"), ([], "neither a model's folder")]
)
def test_a_run_that_could_compare_nothing_is_refused(monkeypatch, tmp_path, options, says):
    pytest.importorskip("transformers")
    monkeypatch.syspath_prepend(ROOT / "examples/llama")
    monkeypatch.setattr("sys.argv", ["run.py", str(tmp_path), *options])
    with pytest.raises(SystemExit, match=says):
        __import__("run").main()
