"""The steps of a program's main loop, and what they hold in the cube core's buffers."""

from dataclasses import dataclass, replace

from catgen.base.errors import SpecError
from catgen.base.integers import round_up
from catgen.hardware.dtypes import FLOAT32, DType
from catgen.ir.axes import M, Sizes
from catgen.ir.factors import is_weight_only
from catgen.ir.program import Program
from catgen.ir.scales import commutes, scaled_afterwards
from catgen.ir.signature import Signature
from catgen.kernels.gemm import narrow
from catgen.kernels.gemm.columns import Columns
from catgen.kernels.gemm.epilogue import CubeEpilogue, cube_epilogue
from catgen.kernels.gemm.repack import RepackedLoad, plain_load
from catgen.kernels.gemm.routes import Route, routes
from catgen.kernels.gemm.steps import (
    CubeBuffer,
    Extent,
    Fill,
    Load,
    Mma,
    MmaStep,
    Store,
    Tiling,
)
from catgen.kernels.gemm.weights import LoadWeights, is_converted
from catgen.spec import BlockEpilogue, Schedule

_WIDEST_TILE = 512  # past this, L0C has room for so few rows that B is read too often


@dataclass(frozen=True)
class MainLoop:
    """For each tile: fill; for each block of K, load, load and mma; store. It holds for any tiling."""

    program: Program  # with the scales that the steps do not apply as inputs of its epilogue
    schedule: Schedule
    fill: Fill
    mma: Mma
    store: Store
    on_cube: CubeEpilogue | None  # the epilogue, if the steps are all of it
    why_there: str
    why_unit_flag: str
    columns: Columns
    route: Route | None = None  # of an epilogue that is more than element-wise

    @property
    def load_a(self) -> Load:
        return self.mma.a

    @property
    def load_b(self) -> Load:
        return self.mma.b

    @property
    def weights(self) -> LoadWeights | None:
        load = self.load_b.of_data
        return load if isinstance(load, LoadWeights) else None

    @property
    def repacked(self) -> tuple[RepackedLoad, ...]:
        return tuple(load for load in (self.load_a, self.load_b) if isinstance(load, RepackedLoad))

    @property
    def uses_vector_cores(self) -> bool:
        return not self.on_cube or self.weights is not None or bool(self.repacked)

    @property
    def may_preload(self) -> bool:
        """A ring in GM is filled by the vector cores, which may first want the tile that the cube is holding back."""
        return not (self.weights and self.weights.through_gm and not self.on_cube)

    @property
    def may_stay(self) -> tuple[str, ...]:
        """The operands that can stay in L1: those that come there in one plain copy, for all of a tile's K."""
        loads = (load for load in (self.load_a, self.load_b) if not isinstance(load, LoadWeights | narrow.MxLoad))
        return () if self.mma.sums_in_ub else tuple(load.tensor.name for load in loads)

    def rooms(self, tiling: Tiling, operand: str) -> int:
        """How many chunks of it L1 holds, if it gets all that the stages leave."""
        stages, load = self.schedule.l1_stages, self.load_a if operand == "a" else self.load_b
        spare = self.schedule.arch.l1 - stages * sum(step.l1_bytes(tiling.l1) for step in self.steps)
        return stages + max(spare, 0) // load.l1_bytes(tiling.l1)

    def kept(self, tiling: Tiling, operand: str, chunks: int) -> int:
        """How many of that many stay, as in Catgen::Resident."""
        rooms, stages = self.rooms(tiling, operand), self.schedule.l1_stages
        return chunks if chunks <= rooms else (rooms - stages) * (rooms >= 2 * stages)

    @property
    def steps(self) -> tuple[MmaStep, ...]:
        return self.fill, self.load_a, self.load_b, self.mma, self.store

    @property
    def grain(self) -> int:
        return self.mma.grain

    def multiplied(self, sizes: Sizes) -> Extent:
        """The matmul as the cube sees it."""
        return Extent.of(sizes)._replace(n=self.columns.multiplied(sizes["n"]))

    def buffers(self, tiling: Tiling) -> tuple[CubeBuffer, ...]:
        schedule, arch, acc = self.schedule, self.schedule.arch, self.mma.accumulator
        (m, n, k), stages = tiling.l1, schedule.mmad.l0_stages
        in_l1 = f"{schedule.l1_stages} x (A {m}x{k} + B {k}x{n}{' + bias' if self.fill.bias else ''})"
        buffers = [
            CubeBuffer("L0C", schedule.l0c_stages * acc.bytes(m * n), arch.l0c, f"{schedule.l0c_stages} x {m}x{n}"),
            CubeBuffer("L0A", stages * self.load_a.l0_bytes(tiling.l0), arch.l0a, f"{stages} x {m}x{tiling.l0_k}"),
            CubeBuffer("L0B", stages * self.load_b.l0_bytes(tiling.l0), arch.l0b, f"{stages} x {tiling.l0_k}x{n}"),
            CubeBuffer("L1", schedule.l1_stages * sum(step.l1_bytes(tiling.l1) for step in self.steps), arch.l1, in_l1),
        ]
        if self.fill.bias:
            buffers.append(CubeBuffer("BT", acc.bytes(round_up(n, 32)), arch.bias_table, f"a bias of {n}"))
        buffers += self.mma.buffers(tiling, arch)
        if self.schedule.epilogue.workspace == "ub" and not self.mma.sums_in_ub:
            half = f"half of the accumulator, {m // 2}x{round_up(n, 32)}"
            buffers.append(CubeBuffer("UB workspace", acc.bytes(m // 2 * round_up(n, 32)), arch.l0c // 2, half))
        return tuple(buffers)

    def overflow(self, tiling: Tiling) -> CubeBuffer | None:
        return next((buffer for buffer in self.buffers(tiling) if not buffer.fits), None)

    def shrunk(self, tiling: Tiling) -> Tiling:
        """A tiling near this one that fits, found by halving what fills the buffer that overflows."""

        def halve(edge: int) -> int:
            return round_up(edge // 2, self.grain)

        while buffer := self.overflow(tiling):
            m, n, k = tiling.l1
            if buffer.name in ("L0A", "L0B") and tiling.l0_k > self.grain:
                tiling = Tiling(tiling.l1, halve(tiling.l0_k))
            elif buffer.name == "L1" and k > self.grain:
                tiling = Tiling(Extent(m, n, halve(k)), min(tiling.l0_k, halve(k)))
            elif (m >= n and buffer.name != "BT") or n <= self.columns.narrowest_tile:
                tiling = Tiling(Extent(halve(m), n, k), tiling.l0_k)
            else:
                tiling = Tiling(Extent(m, self.columns.tile_near(halve(n)), k), tiling.l0_k)
        return tiling

    def fitting(self, l1: Extent) -> Tiling | None:
        """That L1 tile with the deepest L0 tile that fits, if it fits itself."""
        if self.mma.accumulator.bytes(l1.m * l1.n) * self.schedule.l0c_stages > self.schedule.arch.l0c:
            return None
        arch, block, stages = self.schedule.arch, l1, self.schedule.mmad.l0_stages
        while block.k > self.grain and (
            stages * self.load_a.l0_bytes(block) > arch.l0a or stages * self.load_b.l0_bytes(block) > arch.l0b
        ):
            block = block._replace(k=round_up(block.k // 2, self.grain))
        return None if self.overflow(Tiling(l1, block.k)) else Tiling(l1, block.k)


def main_loop(program: Program, schedule: Schedule) -> MainLoop:
    """A front gets its tiles through UB where that is open to it, so that the product never reaches GM."""
    if narrow.sums_in_ub(program):
        if schedule.epilogue.workspace == "gm" or schedule.kernel.workspace_stages:
            key = "kernel.workspace_stages" if schedule.kernel.workspace_stages else "epilogue.workspace"
            raise SpecError(f"{key}: with scales by blocks, the vector cores sum each tile in UB; remove it")
        return _main_loop(program, schedule.changed(epilogue={"workspace": "ub"}))
    if narrow.is_narrow(program):
        program = narrow.with_cheapest_scales(program)
    else:
        program = _with_scales_placed(program, schedule)
    loop = _main_loop(program, schedule)
    if not loop.route or schedule.settles_workspace or not schedule.arch.l0c_to_ub:
        return loop
    in_ub = _main_loop(program, schedule.changed(epilogue={"workspace": "ub"}))
    given = schedule.mmad.l1_tile or schedule.mmad.l0_tile
    fits = not given or not in_ub.overflow(Tiling(Extent(*given[:2], loop.grain), loop.grain))
    return in_ub if fits and in_ub.route and in_ub.route.why == loop.route.why else loop


def _with_scales_placed(program: Program, schedule: Schedule) -> Program:
    """A scale costs least in the epilogue, unless the load can take it and so leave the epilogue to the cube."""
    a, b = program.factors
    moved = [operand for operand in (a, b) if commutes(operand)]
    if moved == [b] and is_weight_only(a, b) and _on_cube(program, schedule)[0]:
        return program
    return scaled_afterwards(program, moved)


def _main_loop(program: Program, schedule: Schedule) -> MainLoop:
    assert program.product
    dtype, acc = program.operands[0].dtype, program.product.dtype
    if program.product.attr and dtype != FLOAT32:
        raise SpecError(f"mmad.hf32: HF32 is a mode for float32 operands, and these are {dtype}")
    unit_flag, why_unit_flag = _choose_unit_flag(schedule, dtype)
    mma = _mma(program, schedule, unit_flag)
    on_cube, why_there = _on_cube(program, schedule)
    if mma.sums_in_ub:
        why_there = "they scale each piece of K, and so hold the sum"
    if on_cube:
        store = Store(acc, on_cube.output.dtype, on_cube.output.name, on_cube.relu)
    else:
        store = Store(acc, acc, f"{(schedule.epilogue.workspace or 'gm').upper()} workspace")
    if schedule.mmad.half_stores:
        if acc.is_float or schedule.l0c_stages > 1:
            raise SpecError("mmad.half_stores: it is for int8 with l0c_stages = 1; floats have the unit flag instead")
        store = replace(store, in_halves=True)
    fill = Fill(acc, on_cube.bias if on_cube else None)
    columns = Columns(max(mma.grain, mma.b.start))
    loop = MainLoop(program, schedule, fill, mma, store, on_cube, why_there, why_unit_flag, columns)
    if schedule.mmad.repack in ("a", "b", "both") and len(loop.repacked) < 1 + (schedule.mmad.repack == "both"):
        raise SpecError("mmad.repack: it does not take FP8, FP4, or weights that the vector cores convert")
    # The visitors add up a row's tiles on whichever cores they fall to, and that follows M.
    sums_rows = any(out.reduction == "sum" and out.shape == (M,) for out in program.graph.unreduced.outputs)
    is_plain = program.graph.unreduced.is_elementwise and not (schedule.batch_invariant and sums_rows)
    return loop if on_cube or is_plain else _routed(loop, program)


def _mma(program: Program, schedule: Schedule, unit_flag: bool) -> Mma:
    assert program.product
    if narrow.is_narrow(program):
        return narrow.narrow_mma(program, schedule, unit_flag)
    a, b = program.factors
    for operand in (a,) if is_weight_only(a, b) else (a, b):
        if operand.scale:
            types, nearest = f"{a.stored.dtype} x {b.stored.dtype}", [1, 0] if operand is a else [0, 1]
            raise SpecError(
                f"{operand.stored.name}.scale.block: with {types} it is applied in the epilogue, which takes "
                f"{nearest} or [0, 0]"
            )
    load_a = plain_load(a.stored, program, schedule)
    if is_converted(a, b):
        load_b: Load = LoadWeights(b.stored, b, a.stored.dtype, schedule)
    else:
        load_b = plain_load(b.stored, program, schedule)
    return Mma(load_a, load_b, program.product.dtype, program.product.attr, unit_flag)


def _routed(loop: MainLoop, program: Program) -> MainLoop:
    """With the first route whose windows fit a tile. Those of the last fit any."""
    given = loop.schedule.mmad.l1_tile or loop.schedule.mmad.l0_tile
    fractal, start = loop.columns.fractal, loop.load_b.start
    arch, in_ub = loop.schedule.arch, loop.schedule.epilogue.workspace == "ub"
    least_n = Signature(program).nearest((1, 1, 1))[1]
    for route in routes(program.graph, arch, arch.ub_end - in_ub * arch.l0c // 2):
        columns = Columns(fractal, route.windows, route.front.narrowest.divisor, route.front.grain, start, least_n)
        load = loop.load_b if columns.is_plain else loop.load_b.of_windows(columns)
        routed = replace(loop, mma=replace(loop.mma, b=load), columns=columns, route=route)
        least = Tiling(Extent(loop.grain, columns.narrowest_tile, loop.grain), loop.grain)
        if least.l1.n <= (given[1] if given else _WIDEST_TILE) and not routed.overflow(least):
            break
    return routed


def _on_cube(program: Program, schedule: Schedule) -> tuple[CubeEpilogue | None, str]:
    assert program.product
    form, acc, arch = cube_epilogue(program.graph), program.product.dtype, schedule.arch
    if form is None:
        return None, "it is more than a bias, a ReLU and a cast"
    if schedule.epilogue != BlockEpilogue() or schedule.kernel.workspace_stages:
        return None, "the spec sets options of the vector path"
    if schedule.k_split.splits:
        return None, "it must wait until the parts of K have been added up"
    if (form.output.dtype.name, acc.name) not in arch.fixpipe_types:
        return None, f"Fixpipe does not store {acc} as {form.output.dtype}"
    if form.bias and (form.bias.dtype.name, acc.name) not in arch.bias_types:
        return None, f"the bias table of {arch.name} does not take {form.bias.dtype} for {acc}"
    tile = schedule.mmad.l1_tile or schedule.mmad.l0_tile
    if form.bias and tile and acc.bytes(round_up(tile[1], 32)) > arch.bias_table:
        return None, f"a bias of {tile[1]} columns does not fit the bias table"
    return form, "the bias table and Fixpipe do all of it" + (
        "" if is_converted(*program.factors) else ", with no workspace and no vector core"
    )


def _choose_unit_flag(schedule: Schedule, dtype: DType) -> tuple[bool, str]:
    mmad = schedule.mmad
    if mmad.unit_flag and schedule.l0c_stages > 1:
        raise SpecError(f"mmad.unit_flag: it needs l0c_stages = 1, not {schedule.l0c_stages}")
    if mmad.unit_flag and not dtype.is_float:
        raise SpecError(f"mmad.unit_flag: it is not allowed for {dtype}")
    if mmad.unit_flag is not None:
        return mmad.unit_flag, "as in the spec"
    if not dtype.is_float:
        return False, f"it is not allowed for {dtype}"
    if schedule.l0c_stages > 1:
        return False, "a second accumulator already hides the store"
    return True, "the store of a tile then overlaps the mma steps around it"
