"""What a kernel on Ascend C's Matmul API can be asked for. The API tiles and schedules by itself, at run time."""

from catgen.errors import SpecError
from catgen.plan.epilogue import CubeEpilogue
from catgen.spec import Spec

_APPLICABLE = ("mmad.k_stagger", "kernel.kind", "kernel.cores")


def check_options(spec: Spec) -> None:
    for section in ("mmad", "epilogue", "kernel"):
        for field in getattr(spec, section).model_dump(exclude_defaults=True):
            if f"{section}.{field}" not in _APPLICABLE:
                raise SpecError(f'{section}.{field}: with kind = "matmul_api", the API decides this; remove it')
    if spec.b.layout == "zN":
        raise SpecError('b.layout: kind = "matmul_api" takes "row_major" or "column_major"')


def check_epilogue(form: CubeEpilogue | None, why_not: str) -> None:
    if form is None or form.relu:
        reason = "this one has a ReLU" if form else f"here {why_not}"
        raise SpecError(f'kernel.kind: "matmul_api" computes one output with a bias at most, and {reason}')
