"""The fused lowerings: the whole graph as one function, on registers or on UB buffers that it reuses."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from catgen.hardware.dtypes import DType
from catgen.ir.axes import N, Shape
from catgen.ir.graph import Graph, Node, ordered
from catgen.ir.tensors import Tensor

VECTOR_REGISTERS = 32  # The 8 mask registers never run out: each comparison is used by the next instruction.


@dataclass(frozen=True)
class Step:
    """One instruction. A load or a store moves `node` from or to `place`: a tensor, or a scratch buffer's number."""

    action: Literal["compute", "load", "store"]
    node: Node
    place: Tensor | int | None = None

    @property
    def reads(self) -> tuple[Node, ...]:
        if self.action == "compute":
            return tuple(arg for arg in self.node.args if not arg.uniform)
        return (self.node,) if self.action == "store" else ()


@dataclass(frozen=True)
class VectorFunction:
    """Two hardware loops: one over the rows and one along them. `outer` is what does not change in the inner one."""

    outer: tuple[Step, ...]
    inner: tuple[Step, ...]
    registers: dict[Node, int]  # numbered for each type apart

    @property
    def register_count(self) -> int:
        return len({(node.dtype, number) for node, number in self.registers.items()})

    def register(self, node: Node) -> str:
        return f"{node.dtype.letter}{self.registers[node]}"

    def declarations(self, more_floats: Sequence[str] = ()) -> list[str]:
        """Of its registers, and of the masks that `on_registers` uses."""
        names: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for node in self.registers:
            names[node.dtype.cpp][self.register(node)] = None
        for name in more_floats:
            names["float"][name] = None
        masks = "mask, chosen" if any(node.op == "select" for node in self.registers) else "mask"
        return [*(f"Reg::RegTensor<{it}> {', '.join(own)};" for it, own in names.items()), f"Reg::MaskReg {masks};"]


@dataclass(frozen=True)
class RegisterProgram:
    functions: tuple[VectorFunction, ...]
    scratch_buffers: int


@dataclass(frozen=True)
class BufferProgram:
    steps: tuple[Step, ...]
    places: dict[Node, Tensor | int]
    mask_buffer: int | None
    scratch_buffers: int


def allocate(
    steps: Sequence[Step], pool_of: Callable[[Node], DType | None], kept: Collection[Node] = ()
) -> dict[Node, int]:
    """A number for each value that the steps make, reused within its pool once the value is dead. `kept` never die."""
    last_read = {node: position for position, step in enumerate(steps) for node in step.reads}
    free: defaultdict[DType | None, list[int]] = defaultdict(list)
    sizes: Counter[DType | None] = Counter()
    numbers: dict[Node, int] = {}

    def release(nodes: Collection[Node]) -> None:
        for node in nodes:
            free[pool_of(node)].append(numbers[node])

    for position, step in enumerate(steps):
        dead = [
            node
            for node in dict.fromkeys(step.reads)
            if node in numbers and last_read[node] == position
            if node not in kept
        ]
        # A conversion reads and writes at different speeds, so it cannot work in place.
        in_place = step.node.op != "convert"
        release(dead if in_place else ())
        if step.action != "store":
            pool = pool_of(step.node)
            if not free[pool]:
                free[pool].append(sizes[pool])
                sizes[pool] += 1
            numbers[step.node] = free[pool].pop()
        release(() if in_place else dead)
    return numbers


def _orders(graph: Graph) -> list[list[Node]]:
    """The vector nodes as written, and with the operand that needs the most registers first (Sethi and Ullman)."""
    need: dict[Node, int] = {}
    for node in graph.nodes:
        operands = sorted((need[arg] for arg in node.args), reverse=True)
        need[node] = 0 if node.uniform else max([1, *(size + held for held, size in enumerate(operands) if size)])
    orders = graph.nodes, ordered(graph.results, need.__getitem__)
    return [[node for node in order if not node.uniform] for order in orders]


def buffer_program(graph: Graph) -> BufferProgram:
    """Inputs are read where they were loaded, results are computed where they are stored from, the rest is scratch."""
    return min((_in_buffers(graph, nodes) for nodes in _orders(graph)), key=lambda program: program.scratch_buffers)


def register_program(graph: Graph, outer: Shape = (N,), reserved: int = 0) -> RegisterProgram:
    """As few functions as the registers allow. Values cross from one to the next in scratch buffers.

    Inputs of the shape `outer` change only in the outer loop. The caller keeps `reserved` registers for itself.
    """
    programs = (_in_registers(graph, nodes, outer, VECTOR_REGISTERS - reserved) for nodes in _orders(graph))
    return min(programs, key=lambda program: len(program.functions))


def _in_buffers(graph: Graph, nodes: list[Node]) -> BufferProgram:
    places: dict[Node, Tensor | int] = {node: node.attr for node in nodes if node.op == "load"}
    steps = [Step("compute", node) for node in nodes if node.op != "load"]
    for output, result in graph.stores:
        if places.setdefault(result, output) != output:
            steps.append(Step("store", result, output))
    # A step whose result already has a place takes no scratch, but still ends its operands' lives.
    numbers = allocate(steps, lambda node: node.dtype if node in places else None)
    scratch = {node: number for node, number in numbers.items() if node not in places}
    count = max(scratch.values(), default=-1) + 1
    selects = any(node.op == "select" for node in nodes)
    return BufferProgram(tuple(steps), places | scratch, count if selects else None, count + selects)


def _in_registers(graph: Graph, nodes: list[Node], outer: Shape, most: int) -> RegisterProgram:
    outputs: defaultdict[Node, list[Tensor]] = defaultdict(list)
    for output, result in graph.stores:
        outputs[result].append(output)
    work = [node for node in nodes if not _is_source(node) or node in outputs]
    last_use = {arg: position for position, node in enumerate(work) for arg in node.args}

    def steps_for(start: int, stop: int, scratch: dict[Node, int]) -> list[Step]:
        """The steps for work[start:stop]. Adds to `scratch` the values that later work needs."""
        steps: list[Step] = []
        present: set[Node] = set()
        for node in work[start:stop]:
            needed = [] if _is_source(node) else [arg for arg in node.args if not arg.uniform]
            for value in dict.fromkeys([*needed, node]):
                if value not in present:
                    present.add(value)
                    place = value.attr if value.op == "load" else scratch.get(value)
                    steps.append(Step("compute" if place is None else "load", value, place))
            steps += [Step("store", node, output) for output in outputs.get(node, ())]
            if not _is_source(node) and last_use.get(node, -1) >= stop:
                scratch[node] = min(set(range(len(scratch) + 1)) - set(scratch.values()))
                steps.append(Step("store", node, scratch[node]))
        return steps

    functions, scratch_buffers, start = [], 0, 0
    scratch: dict[Node, int] = {}
    while start < len(work):

        def registers_for(stop: int, start: int = start, scratch: dict[Node, int] = scratch) -> int:
            return _function([], steps_for(start, stop, dict(scratch))).register_count

        stop = len(work)
        if registers_for(stop) > most:
            stop = start + bisect_right(range(start + 1, stop), most, key=registers_for)
        functions.append(_hoisted(steps_for(start, stop, scratch), outer, most))
        scratch_buffers = max([scratch_buffers, *(number + 1 for number in scratch.values())])
        scratch = {node: number for node, number in scratch.items() if last_use[node] >= stop}
        start = stop
    return RegisterProgram(tuple(functions), scratch_buffers)


def _is_source(node: Node) -> bool:
    """Whether any function can make the value anew, more cheaply than it could be handed on."""
    return node.op in ("load", "fill")


def _function(outer: Sequence[Step], inner: Sequence[Step]) -> VectorFunction:
    kept = {step.node for step in outer} & {node for step in inner for node in step.reads}
    registers = allocate([*outer, *inner], lambda node: node.dtype, kept)
    return VectorFunction(tuple(outer), tuple(inner), registers)


def _hoisted(steps: Sequence[Step], outer: Shape, most: int) -> VectorFunction:
    """Moves what does not change out of the inner loop, if the registers can hold it."""
    invariant: dict[Node, Step] = {}
    for step in steps:
        is_outer = step.action == "load" and isinstance(step.place, Tensor) and step.place.shape == outer
        if is_outer or (step.action == "compute" and all(node in invariant for node in step.reads)):
            invariant[step.node] = step
    function = _function(list(invariant.values()), [step for step in steps if invariant.get(step.node) is not step])
    return function if function.register_count <= most else _function([], steps)
