"""What fusion saves in UB, as the emulator counts it: python -m benchmarks.epilogue"""

from pathlib import Path

import catgen
from catgen.ir.case import Case
from catgen.oracle.inputs.usual import make_arrays

M, N, K = 512, 512, 64
EXAMPLES = Path(__file__).parent.parent / "examples"


def main() -> None:
    print(f"{'example':<18}{'lowering':<10}{'UB bytes / element':>20}{'computeLength':>15}")
    for name in ("bias_gelu_tanh", "bias_gelu_erf", "swiglu_gate"):
        fields = catgen.load(EXAMPLES / f"{name}.toml").model_dump(exclude_unset=True)
        for lowering in ("stock", "fused"):
            spec = catgen.Spec(**fields, epilogue={"vf_fusion": lowering == "fused", "workspace": "gm"})
            with catgen.compile(spec) as kernel:
                moved = kernel.run(make_arrays(spec.program, Case(name, (M, N, K)))).counters["ub_bytes"]
                print(f"{name:<18}{lowering:<10}{moved / (M * N):>20.1f}{kernel.plan.epilogue.compute_length:>15}")


if __name__ == "__main__":
    main()
