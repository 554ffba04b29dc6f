"""What every kernel template gives: its legality, workspace, code, cases, explanation and candidates."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from catgen.base.errors import InputError, SpecError
from catgen.hardware.chips import Chip
from catgen.hardware.dtypes import FLOAT8_TYPES
from catgen.ir.axes import Sizes
from catgen.ir.case import Case
from catgen.ir.limits import Fields, Rule, of_signature
from catgen.ir.program import Program
from catgen.ir.signature import Signature
from catgen.spec import Schedule

Sections = dict[str, Sequence[str]]  # titles, and the lines under them


class Code(NamedTuple):
    template: str  # of the kernel's header, in templates/project
    context: dict[str, Any]
    cores: str  # "cube", "vec" or "mix", as CATLASS's build has them
    needs_tiler: bool = False  # and so CANN's `register` library


class Plan(ABC):
    """Making one raises SpecError if the schedule asks for what cannot work."""

    # Sizes of a small launch that has no whole tile, and of one to count the steps for.
    small_shape: tuple[int, ...]
    example_shape: tuple[int, ...]
    upstream = False  # it needs CATLASS's block and kernel layers, which the wheel lacks

    def __init__(self, program: Program, schedule: Schedule) -> None:
        self.program, self.schedule, self.arch = program, schedule, schedule.arch
        self.given = schedule  # as the spec has it; a plan may settle more in `schedule`
        self.signature = Signature(program)
        self.cores = schedule.kernel.cores or self.arch.cube_cores  # cube cores, each with two vector cores
        if self.cores > self.arch.cube_cores:
            raise SpecError(f"kernel.cores: {self.arch.name} has {self.arch.cube_cores} cube cores, not {self.cores}")
        types = [tensor.dtype for tensor in (*program.graph.inputs, *program.graph.outputs)]
        types += [node.attr for node in program.graph.nodes if node.op == "cast"]
        if not self.arch.converts_fp8 and (lacking := [dtype for dtype in types if dtype in FLOAT8_TYPES]):
            raise SpecError(f"arch: the vector cores of {self.arch.name} have no {lacking[0]}; int8 is the nearest")

    @property
    @abstractmethod
    def title(self) -> str:
        """Such as "basic matmul"."""

    @property
    @abstractmethod
    def tile(self) -> tuple[int, int]:
        """The rows and columns that one core takes at a time."""

    @abstractmethod
    def own_rules(self) -> Iterator[Rule]:
        """Each size, pitch and stride must fit the narrowest field that it passes through."""

    @abstractmethod
    def workspace_bytes(self, sizes: Sizes) -> int:
        """What the project's WorkspaceSize gives."""

    @abstractmethod
    def copies(self, sizes: Sizes) -> int:
        """About how many pieces of GM a launch moves. The checker remembers each."""

    @abstractmethod
    def code(self) -> Code: ...

    @abstractmethod
    def cases(self) -> list[Case]:
        """Shapes that find this template's faults. `verify` rounds N up to one that the program can have."""

    @abstractmethod
    def explain(self, sizes: Sizes) -> Sections: ...

    @property
    def workspace_advice(self) -> str:
        return ""

    @property
    def order_of_sums(self) -> dict[str, object]:
        """The choices that change a result's bits even under `batch_invariant`, by what a spec's author calls them."""
        return {}

    def estimate_us(self, sizes: Sizes) -> float | None:
        """A closed form, if the template has one. It places the boundaries between variants."""
        return None

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        return (*of_signature(self.signature), *self.own_rules())

    def check(self, fields: Fields) -> None:
        """Raises InputError for what Launch would refuse."""
        for rule in self.rules:
            if fault := rule.fault(fields):
                raise InputError(f"{self.program.name}: {fault}")

    @abstractmethod
    def search(self, problems: Sequence[Sizes], chip: Chip) -> "Search": ...

    @property
    @abstractmethod
    def pinned(self) -> Schedule:
        """With the plan's choices written out, so that they no longer follow the typical shape."""

    @property
    @abstractmethod
    def summary(self) -> str:
        """The keys that the tuner searches, in a line."""


class Search(ABC):
    """Schedules that are worth simulating. Some may turn out not to be legal."""

    legend: str  # of `Plan.summary`

    @property
    @abstractmethod
    def untuned(self) -> Schedule:
        """With every key that the search covers back at its default."""

    @abstractmethod
    def ranked(self) -> Iterator[Schedule]:
        """The most promising first."""

    def neighbours(self, leader: Schedule) -> Iterator[Schedule]:
        """Changes whose effect the ranking sees badly."""
        yield from ()
