"""A kernel on Ascend C's Matmul API. The API tiles and schedules by itself, at run time."""

from collections.abc import Iterator, Sequence

from catgen.base.errors import SpecError
from catgen.hardware.chips import Chip
from catgen.ir.axes import Sizes
from catgen.ir.limits import INT32_MAX, UINT16_MAX, Rule, at_most, pitch
from catgen.ir.program import Program
from catgen.ir.tensors import Role
from catgen.kernels.gemm.limits import of_accumulator
from catgen.kernels.gemm.main_loop import main_loop
from catgen.kernels.gemm.narrow import is_narrow
from catgen.kernels.gemm.plan import GemmPlan
from catgen.kernels.plan import Code, Search, Sections
from catgen.spec import Schedule

_KEYS = ("mmad.k_stagger", "kernel.kind", "kernel.cores")


class MatmulApiPlan(GemmPlan):
    """Of a matmul's plan it keeps the types, the staggering, and the tiles as a guess for the cases."""

    def __init__(self, program: Program, schedule: Schedule) -> None:
        schedule.allow_only(_KEYS, 'with kind = "matmul_api", the API decides this')
        loop = main_loop(program, schedule)
        if program.scales or program.operands[0].dtype != program.operands[1].dtype:
            raise SpecError('kernel.kind: "matmul_api" takes operands of one type and no scales; "basic" takes these')
        if is_narrow(program):
            raise SpecError('kernel.kind: "matmul_api" does not take FP8; "basic" does')
        if loop.load_b.tensor.layout == "zN":
            raise SpecError('b.layout: kind = "matmul_api" takes "row_major" or "column_major"')
        if not loop.on_cube or loop.on_cube.relu:
            reason = "this one has a ReLU" if loop.on_cube else f"here {loop.why_there}"
            raise SpecError(f'kernel.kind: "matmul_api" computes one output with a bias at most, and {reason}')
        super().__init__(program, schedule)

    def _for_typical_shape(self) -> Sequence[Schedule]:
        return ()

    def own_rules(self) -> Iterator[Rule]:
        yield from of_accumulator(self)
        for operand in self.signature.of(Role.OPERAND):
            yield at_most((pitch(operand),), UINT16_MAX, "the Matmul API's MDL template takes it in 16 bits")
        for output in self.signature.of(Role.OUTPUT):
            yield at_most((pitch(output),), INT32_MAX, "the Matmul API takes it as an int32_t")

    def code(self) -> Code:
        context = {"loop": self.loop, "operands": self.signature.of(Role.OPERAND)}
        return Code("matmul_api.hpp.j2", context, "cube", needs_tiler=True)

    def explain(self, sizes: Sizes) -> Sections:
        staggering = [f"{choice}: {why}" for choice, why in self.choices.items() if choice.startswith("K staggering")]
        api = "Ascend C's Matmul API, with its MDL template: as in the spec; it chooses its own tiles for each call"
        return {"Choices": [*staggering, api]}

    def search(self, problems: Sequence[Sizes], chip: Chip) -> Search:
        raise SpecError('kernel.kind: "matmul_api" chooses its own tiles, so there is nothing to tune; use "basic"')


PLAN = MatmulApiPlan
