"""A whole spec. It is sugar for a Program and a Schedule."""

from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from catgen.base.errors import SpecError
from catgen.hardware.arch import ARCHS, SPELLINGS, arch_named
from catgen.ir.program import Program
from catgen.ir.signature import Signature, shape_text
from catgen.spec.attention import Attention, build_attention
from catgen.spec.base import Model
from catgen.spec.build import build_program
from catgen.spec.front_ends import expand_epilogue
from catgen.spec.names import NAME, check_name
from catgen.spec.schedule import MAX_EXTENT, SECTIONS, BlockEpilogue, BlockMmad, Extents, Kernel, Schedule, Variant
from catgen.spec.schema import Spelled
from catgen.spec.tensors import Input, Matrix, Output

MAX_VARIANTS = 16
_ARCH_SPELLINGS = Spelled(ARCHS, [pattern for _, pattern in SPELLINGS], numbers=True)


def _several(shapes: object) -> object:
    if isinstance(shapes, str) or (isinstance(shapes, list | tuple) and any(isinstance(it, int) for it in shapes)):
        raise ValueError('give a list of shapes, such as ["1x4096x4096", "2048x4096x4096"]; one alone is `shape`')
    return shapes


class Spec(Model):
    """Everything that catgen needs to know about a kernel."""

    name: Annotated[str, AfterValidator(check_name)] = Field(
        description="Names the files, the CMake target and the namespace", json_schema_extra={"pattern": f"^{NAME}$"}
    )
    arch: Annotated[str, BeforeValidator(lambda name: arch_named(name).name), _ARCH_SPELLINGS] = Field(
        "ascend950", description="The architecture to generate for"
    )
    shape: Extents | None = Field(
        None, description="A typical MxNxK, MxN or BxSqxSkv. It guides defaults; other shapes still run"
    )
    shapes: Annotated[tuple[Extents, ...], BeforeValidator(_several)] = Field(
        (), description="Several typical shapes. Each gets a variant of the kernel, and a launch picks one"
    )
    count: int | None = Field(None, ge=1, le=MAX_EXTENT, description="The typical number of batches or groups")
    batch_invariant: bool = Field(False, description="A row's bits do not depend on the other rows, or on M")
    library: bool = Field(False, description="The project also carries a two-phase operator library and its caller")
    a: Matrix | None = Field(None, description="The left operand, M x K. A kernel with no matmul has neither")
    b: Matrix | None = Field(None, description="The right operand, K x N")
    attention: Attention | None = Field(None, description="Fused attention of q, k and v, in place of a and b")
    inputs: dict[str, Input] = Field(default_factory=dict, description="What the epilogue reads besides acc")
    values: dict[str, str] = Field(default_factory=dict, description="Named expressions, in order")
    outputs: dict[str, Output] = Field(description="What the kernel writes", json_schema_extra={"minProperties": 1})
    mmad: BlockMmad = Field(default_factory=BlockMmad, description="The main loop on the cube core")
    epilogue: BlockEpilogue = Field(default_factory=BlockEpilogue, description="How the epilogue runs")
    kernel: Kernel = Field(default_factory=Kernel, description="How the tiles are shared out among the cores")
    variants: tuple[Variant, ...] = Field(
        (), description="Typical shapes with keys of their own, as `tune` writes them"
    )

    @model_validator(mode="before")
    @classmethod
    def _python_to_text(cls, data: Any) -> Any:
        return expand_epilogue(data)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.schedules) > MAX_VARIANTS:
            raise SpecError(f"shapes: there are {len(self.schedules)} typical shapes; the limit is {MAX_VARIANTS}")
        for schedule in self.schedules:
            _ = schedule.k_split
            if _meaning(schedule) != _meaning(self.common):
                raise SpecError(
                    f"variants: that for {shape_text(schedule.shape or ())} changes mmad.hf32, kernel.groups or the "
                    "operands that kernel.kind takes, which all variants share; set that in the spec's own table"
                )
        axes, own = self.program.axes, [variant.shape for variant in self.variants]
        for key, shapes in {"shape": [self.shape], "shapes": self.shapes, "variants": own}.items():
            for shape in filter(None, shapes):
                if len(shape) != len(axes):
                    raise SpecError(f"{key}: this kernel's is {self.signature.shape_form}, and not {shape_text(shape)}")
        if twice := [shape for shape in own if own.count(shape) > 1]:
            raise SpecError(f"variants: two are for {shape_text(twice[0])}")
        if self.count and not self.program.stack and not self.program.wraps:
            raise SpecError("count: it is the number of a matmul's batches or groups, and this kernel has neither")
        return self

    @cached_property
    def program(self) -> Program:
        return build_attention(self, self.attention) if self.attention else build_program(self)

    @cached_property
    def schedules(self) -> tuple[Schedule, ...]:
        """One for each typical shape, or just one."""
        keys = {variant.shape: variant.sections for variant in self.variants}
        shapes = dict.fromkeys(filter(None, (self.shape, *self.shapes, *keys)))
        own = (replace(self.common, shape=shape).changed(**keys.get(shape, {})) for shape in shapes)
        return tuple(own) or (self.common,)

    @property
    def schedule(self) -> Schedule:
        return self.schedules[0]

    @property
    def common(self) -> Schedule:
        """The spec's own tables, without a typical shape."""
        sections = self.mmad, self.epilogue, self.kernel
        return Schedule(ARCHS[self.arch], None, *sections, self.count, self.batch_invariant)

    @property
    def signature(self) -> Signature:
        return Signature(self.program)

    def with_schedule(self, schedule: Schedule, variants: tuple[Variant, ...] = ()) -> Self:
        keys = {name: getattr(schedule, name) for name in ("shape", "count", *SECTIONS)}
        return self.model_copy(update=keys | {"shapes": (), "variants": variants})


def _meaning(schedule: Schedule) -> object:
    """What the Program takes from a schedule's tables."""
    return schedule.mmad.hf32, schedule.kernel.groups, schedule.kind.stack
