"""Tunes 20 LLM shapes, and predicts their gain over upstream's EVG sample: python -m benchmarks.tuning [NAME...]"""

import statistics
import subprocess
import sys
import time

import catgen
from benchmarks.timing import best_times

# N and K of the projections in Llama 3 8B and Qwen2.5 7B, and what follows each.
LAYERS = {
    "llama qkv": (6144, 4096, "acc"),
    "llama out": (4096, 4096, "acc + x"),
    "llama gate": (14336, 4096, "silu(acc) * x"),
    "llama down": (4096, 14336, "acc + x"),
    "qwen down": (3584, 18944, "acc + x"),
}
TOKENS = {"decode": (1, 32), "prefill": (512, 2048)}


def layer(expr: str) -> catgen.Spec:
    half = {"dtype": "float16"}
    return catgen.Spec(
        name="layer", a=half, b=half, inputs={"x": half} if "x" in expr else {}, outputs={"d": half | {"expr": expr}}
    )


def as_upstream(spec: catgen.Spec, m: int, n: int) -> catgen.Spec:
    """The tiles, workspace, swizzle and unfused nodes of CATLASS's matmul_evg_add.cpp."""
    return spec.model_copy(
        update={
            "mmad": {"l1_tile": (256, 256, 128), "l0_tile": (256, 256, 32)},
            "epilogue": {"workspace": "gm", "vf_fusion": False},
            "kernel": {"swizzle_direction": int(m <= n)},
        }
    )


def main() -> None:
    gains: dict[str, list[float]] = {phase: [] for phase in TOKENS}
    slowest = 0.0
    print(f"{'':<12}{'M x N x K':>18}{'predicted us: upstream':>24}{'tuned':>9}{'gain':>6}{'seconds':>9}")
    for name in sys.argv[1:] or LAYERS:
        n, k, expr = LAYERS[name]
        for phase, m in ((phase, m) for phase, counts in TOKENS.items() for m in counts):
            started = time.perf_counter()
            tuned = catgen.tune(layer(expr), [(m, n, k)])
            seconds = time.perf_counter() - started
            before, after = catgen.profile(as_upstream(layer(expr), m, n), (m, n, k)).time_us, tuned.winner.score
            gains[phase].append(before / after)
            slowest = max(slowest, seconds)
            figures = f"{f'{m}x{n}x{k}':>18}{before:>24.1f}{after:>9.1f}{before / after:>6.2f}{seconds:>9.1f}"
            print(f"{name:<12}{figures}  {tuned.winner.summary}", flush=True)
    gains["all"] = [gain for phase in gains.values() for gain in phase]
    for phase, values in gains.items():
        print(f"{phase}: predicted gain {statistics.geometric_mean(values):.2f}, at least {min(values):.2f}")
    importing = best_times({"cppyy": lambda: subprocess.run([sys.executable, "-c", "import cppyy"], check=True)}, 3)
    print(f"the slowest search took {slowest:.1f} s, {slowest / importing['cppyy']:.0f} times `import cppyy`")


if __name__ == "__main__":
    main()
