"""The plan for a whole kernel: its main loop, its schedule, and where its epilogue runs."""

from dataclasses import dataclass

from catgen.arch import ARCHS, Arch
from catgen.chips import choose_chip
from catgen.dtypes import DTYPES
from catgen.errors import SpecError
from catgen.graph.ir import Graph
from catgen.plan import matmul_api
from catgen.plan.epilogue import CubeEpilogue, EpiloguePlan, cube_epilogue, plan_epilogue
from catgen.plan.estimate import Estimator
from catgen.plan.steps import (
    FRACTAL_ROWS,
    Extent,
    Fill,
    Load,
    MainLoop,
    Mma,
    Store,
    ceil_div,
    round_up,
    tile_grain,
    validate_steps,
)
from catgen.plan.tiles import Buffer, Tiling, choose_tiling
from catgen.spec import BlockEpilogue, Spec

_API_NOTE = ("Ascend C's Matmul API, with its MDL template", "as in the spec; it chooses its own tiles for each call")
_LONG_K = 4096  # where Huawei's case study finds that staggering starts to pay
_FREE_EVENT_IDS = 6  # CATLASS's main loop takes one for each stage of A and of B


@dataclass(frozen=True)
class Plan:
    spec: Spec
    arch: Arch
    cores: int
    l1_tile: Extent
    l0_tile: Extent
    buffers: tuple[Buffer, ...]
    main_loop: MainLoop
    swizzle_direction: int
    epilogue: EpiloguePlan | CubeEpilogue
    workspace_stages: int
    upstream: bool  # CATLASS's own main loop, kernel and epilogue driver can do the job
    notes: tuple[tuple[str, str], ...]  # each choice, and why it was made

    @property
    def graph(self) -> Graph:
        return self.spec.graph

    @property
    def ub_workspace(self) -> bool:
        return self.spec.epilogue.workspace == "ub"


class Loops:
    """The main loops that a spec can have, for tiles that are not yet chosen."""

    def __init__(self, spec: Spec) -> None:
        self.spec, self.arch = spec, ARCHS[spec.arch]
        self.on_cube, self.why_there = _cube_epilogue(spec, self.arch)
        self.unit_flag, self.why_unit_flag = _choose_unit_flag(spec)
        self.bias_size = self.on_cube.bias.dtype.size if self.on_cube and self.on_cube.bias else 0

    def fitting(self, l1: Extent) -> Tiling | None:
        """That L1 tile with the deepest L0 tile that fits, if it fits itself."""
        if l1.m * l1.n * self.spec.accumulator.size * self.spec.mmad.l0c_stages > self.arch.l0c:
            return None
        tiling = Tiling(self.spec, self.arch, self.bias_size, l1, l1.k).shrunk()
        return tiling if tiling.l1 == l1 else None

    def main_loop(self, tiling: Tiling, k_stagger: bool) -> MainLoop:
        return _main_loop(tiling, self.on_cube, k_stagger, self.unit_flag)

    def estimate(self, tiling: Tiling) -> float:
        """In microseconds, at the spec's typical shape on the architecture's usual chip."""
        assert self.spec.shape
        chip = choose_chip(self.arch, cores=self.spec.kernel.cores)
        loop = self.main_loop(tiling, _choose_stagger(tiling, chip.cores)[0])
        return Estimator(self.spec, chip, bool(self.on_cube)).time_us(loop, Extent(*self.spec.shape))


def make_plan(spec: Spec) -> Plan:
    """Decide everything that the spec leaves open. Raises SpecError if it asks for what cannot work."""
    arch = ARCHS[spec.arch]
    _check_options(spec, arch)
    cores = spec.kernel.cores or arch.cube_cores
    ub_workspace = spec.epilogue.workspace == "ub"

    loops = Loops(spec)
    on_cube = loops.on_cube
    if spec.kernel.kind == "matmul_api":
        matmul_api.check_options(spec)
        matmul_api.check_epilogue(on_cube, loops.why_there)
    tiling, why_tiles = choose_tiling(spec, arch, loops.bias_size, loops.estimate)
    k_stagger, why_stagger = _choose_stagger(tiling, cores)
    direction, why_direction = _choose_swizzle(spec)

    main_loop = loops.main_loop(tiling, k_stagger)
    validate_steps(main_loop.steps, arch)
    upstream, why_classes = _choose_classes(spec, arch, bool(on_cube), main_loop)
    epilogue = on_cube or plan_epilogue(spec.graph, spec.epilogue, arch, tiling.l1.m, tiling.l1.n, ub_workspace)
    notes = (
        (f"tiles {tiling.l1} in L1 and {tiling.l0} in L0", why_tiles),
        (f"K staggering {'on' if k_stagger else 'off'}", why_stagger),
        (f"unit flag {'on' if loops.unit_flag else 'off'}", loops.why_unit_flag),
        (f"swizzle in bands of {spec.kernel.swizzle_offset} {('rows', 'columns')[direction]}", why_direction),
        (f"epilogue on the {'cube core' if on_cube else 'vector cores'}", loops.why_there),
        (f"{'CATLASS' if upstream else 'catgen'}'s main loop and kernel", why_classes),
    )
    return Plan(
        spec=spec,
        arch=arch,
        cores=cores,
        l1_tile=tiling.l1,
        l0_tile=tiling.l0,
        buffers=tiling.buffers,
        main_loop=main_loop,
        swizzle_direction=direction,
        epilogue=epilogue,
        workspace_stages=spec.kernel.workspace_stages or 2,
        upstream=upstream,
        notes=(notes[1], _API_NOTE) if spec.kernel.kind == "matmul_api" else notes,
    )


def _check_options(spec: Spec, arch: Arch) -> None:
    if spec.kernel.cores and spec.kernel.cores > arch.cube_cores:
        raise SpecError(f"kernel.cores: {arch.name} has {arch.cube_cores} cube cores, not {spec.kernel.cores}")
    if spec.epilogue.workspace != "ub":
        return
    if not arch.l0c_to_ub:
        raise SpecError(f'epilogue.workspace: {arch.name} has no path from L0C to UB; use "gm"')
    if spec.kernel.splits_k:
        raise SpecError('epilogue.workspace: the parts of a split K come from several cores and meet in GM; use "gm"')
    if spec.kernel.workspace_stages:
        raise SpecError('kernel.workspace_stages: it counts tiles in GM, and epilogue.workspace is "ub"')


def _cube_epilogue(spec: Spec, arch: Arch) -> tuple[CubeEpilogue | None, str]:
    form, acc = cube_epilogue(spec.graph), spec.accumulator
    if form is None:
        return None, "it is more than a bias, a ReLU and a cast"
    if spec.epilogue != BlockEpilogue() or spec.kernel.workspace_stages:
        return None, "the spec sets options of the vector path"
    if spec.kernel.splits_k:
        return None, "it must wait until the parts of K have been added up"
    if (form.output.dtype.name, acc.name) not in arch.fixpipe_types:
        return None, f"Fixpipe does not store {acc} as {form.output.dtype}"
    if form.bias and (form.bias.dtype.name, acc.name) not in arch.bias_types:
        return None, f"the bias table of {arch.name} does not take {form.bias.dtype} for {acc}"
    tile = spec.mmad.l1_tile or spec.mmad.l0_tile
    if form.bias and tile and round_up(tile[1], 32) * acc.size > arch.bias_table:
        return None, f"a bias of {tile[1]} columns does not fit the bias table"
    return form, "the bias table and Fixpipe do all of it, with no workspace and no vector core"


def _choose_stagger(tiling: Tiling, cores: int) -> tuple[bool, str]:
    spec, tile = tiling.spec, tiling.l1
    if spec.mmad.k_stagger is not None:
        return spec.mmad.k_stagger, "as in the spec"
    if spec.shape is None:
        return False, "the spec has no typical shape to show that it would pay"
    m, n, k = spec.shape
    if spec.kernel.kind in ("split_k", "stream_k"):
        return False, "the split already starts the cores at different places in K"
    if min(cores, ceil_div(m, tile.m) * ceil_div(n, tile.n)) == 1:
        return False, "at the typical shape, no two cores read the same operand"
    if k < _LONG_K or (tile.m + tile.n) * k * DTYPES[spec.a.dtype].size <= tiling.arch.l1:
        return False, f"it pays from K = {_LONG_K} on, for a K that does not fit L1, and the typical K is {k}"
    return True, f"several cores read the same operands, and the typical K of {k} is long and does not fit L1"


def _choose_unit_flag(spec: Spec) -> tuple[bool, str]:
    mmad = spec.mmad
    if mmad.unit_flag and mmad.l0c_stages > 1:
        raise SpecError(f"mmad.unit_flag: it needs l0c_stages = 1, not {mmad.l0c_stages}")
    if mmad.unit_flag is not None:
        return mmad.unit_flag, "as in the spec"
    if not spec.accumulator.is_float:
        return False, f"it is not allowed for {spec.a.dtype}"
    if mmad.l0c_stages > 1:
        return False, "a second accumulator already hides the store"
    return True, "the store of a tile then overlaps the mma steps around it"


def _choose_swizzle(spec: Spec) -> tuple[int, str]:
    if spec.kernel.swizzle_direction is not None:
        return spec.kernel.swizzle_direction, "as in the spec"
    if spec.shape is None:
        return 0, "the default, with no typical shape"
    m, n, _ = spec.shape
    return int(m <= n), "the bands cut the longer edge, so that the smaller operand stays in L2"


def _choose_classes(spec: Spec, arch: Arch, on_cube: bool, main_loop: MainLoop) -> tuple[bool, str]:
    """Whether CATLASS's classes serve, and why. templates/stand_ins accepts just what this lets through."""
    lacks = {
        "an epilogue on the cube core": on_cube,
        arch.name: not arch.has_visitor_kernels,
        f'kind = "{spec.kernel.kind}"': spec.kernel.kind != "basic",
        "a tail split": spec.kernel.tail_split,
        "K staggering": main_loop.k_stagger,
        "a bounded workspace": bool(spec.kernel.workspace_stages),
    }
    if missing := [feature for feature, needed in lacks.items() if needed]:
        return False, f"CATLASS's visitor kernels do not cover {' or '.join(missing)}"
    if main_loop.load_a.transposes_bytes or main_loop.load_b.transposes_bytes:
        return False, "on a ragged edge, the transposing int8 loads of CATLASS's main loop overlap in L0"
    if spec.mmad.l1_stages == 1:
        return False, "with one L1 stage, CATLASS's main loop loads the next K tile over the one in use"
    if 2 * max(spec.mmad.l1_stages, spec.mmad.l0_stages) > _FREE_EVENT_IDS:
        return False, "with four stages, CATLASS's main loop takes event ids 6 and 7, which the chip reserves"
    return True, "they cover this spec"


def _main_loop(tiling: Tiling, on_cube: CubeEpilogue | None, k_stagger: bool, unit_flag: bool) -> MainLoop:
    spec, block, chunk = tiling.spec, tiling.l0, tiling.l1.k
    dtype, acc = DTYPES[spec.a.dtype], spec.accumulator
    bias = on_cube.bias if on_cube else None
    if on_cube:
        store = Store(block, chunk, on_cube.output.dtype, acc, on_cube.output.name, on_cube.relu)
    else:
        store = Store(block, chunk, acc, acc, f"{(spec.epilogue.workspace or 'gm').upper()} workspace")
    load_a = Load(block, chunk, dtype, acc, "A", spec.a.layout, tiling.arch.l0a_layout)
    load_b = Load(block, chunk, dtype, acc, "B", spec.b.layout, "nZ")
    pad_m, pad_n = (tile_grain(dtype) if load.transposes_bytes else FRACTAL_ROWS for load in (load_a, load_b))
    return MainLoop(
        fill=Fill(block, chunk, bias.dtype, acc, bias.name) if bias else Fill(block, chunk, acc, acc),
        load_a=load_a,
        load_b=load_b,
        mma=Mma(block, chunk, dtype, acc, spec.mmad.hf32, unit_flag, (pad_m, pad_n)),
        store=store,
        k_stagger=k_stagger,
    )
