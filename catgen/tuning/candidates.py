"""The specs that are worth simulating. They all compute what the user's spec does, on the same arrays."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from catgen.chips import Chip
from catgen.dtypes import DTYPES
from catgen.errors import SpecError
from catgen.plan import make_plan
from catgen.plan.estimate import Estimator
from catgen.plan.kernel import Loops
from catgen.plan.steps import Extent, ceil_div, round_up, tile_grain
from catgen.spec import Spec

_EDGES = (16, 32, 64, 96, 128, 160, 192, 256, 320, 384, 512)
_CHUNK_BYTES = (256, 512, 1024, 2048)
_SEARCHED = {
    "mmad": ("l1_tile", "l0_tile", "k_stagger", "unit_flag", "l1_stages", "l0_stages", "l0c_stages"),
    "epilogue": ("workspace",),
    "kernel": ("splits", "tail_split", "swizzle_offset", "swizzle_direction", "workspace_stages"),
}


def changed(spec: Spec, **sections: dict[str, Any]) -> Spec:
    return spec.model_copy(
        update={name: getattr(spec, name).model_copy(update=keys) for name, keys in sections.items()}
    )


def pinned(spec: Spec) -> Spec:
    """With the plan's choices written out, so that they no longer follow the typical shape. Raises SpecError."""
    plan = make_plan(spec)
    mmad = {"l1_tile": plan.l1_tile, "l0_tile": plan.l0_tile, "k_stagger": plan.main_loop.k_stagger}
    return changed(spec, mmad=mmad, kernel={"swizzle_direction": plan.swizzle_direction})


def untuned(spec: Spec) -> Spec:
    """With every key that the search covers back at its default."""
    sections = {
        name: {key: type(getattr(spec, name)).model_fields[key].default for key in keys}
        for name, keys in _SEARCHED.items()
    }
    sections["kernel"] |= {"kind": "basic"} if spec.kernel.kind in ("split_k", "stream_k") else {}
    return changed(spec, **sections)


def legal(specs: Iterable[Spec]) -> Iterator[Spec]:
    for spec in specs:
        try:
            yield pinned(spec)
        except SpecError:
            continue


def ranked(spec: Spec, shapes: Sequence[Extent], chip: Chip, count: int) -> Iterator[Spec]:
    """Legal specs, the best estimate first. Near twins of one that came before are put further back."""
    scored, tiles = [], _tiles(spec, shapes, chip)
    for variant in _variants(untuned(spec)):
        loops = Loops(variant)
        estimator = Estimator(variant, chip, bool(loops.on_cube))
        for tiling in filter(None, map(loops.fitting, tiles)):
            for stagger in (False,) if variant.kernel.kind in ("split_k", "stream_k") else (False, True):
                loop = loops.main_loop(tiling, stagger)
                score = sum(math.log(estimator.time_us(loop, shape, count)) for shape in shapes) / len(shapes)
                scored.append((score, tiling, stagger))
    scored.sort(key=lambda item: item[0])

    # The estimate errs alike for specs that are alike, so a spread of them finds more than the top few do.
    seen: Counter[object] = Counter()
    spread = []
    for score, tiling, stagger in scored:
        kernel, edges = tiling.spec.kernel, tiling.l1[:2]
        schedule = kernel.kind, kernel.tail_split, tiling.spec.epilogue.workspace
        likeness = 0.05 * seen[schedule, edges] + 0.01 * min(seen[edges], 5) + 0.001 * min(seen[schedule], 30)
        spread.append((score + likeness, tiling, stagger))
        seen.update([(schedule, edges), edges, schedule])
    spread.sort(key=lambda item: item[0])
    yield from legal(
        changed(tiling.spec, mmad={"l1_tile": tiling.l1, "l0_tile": tiling.l0, "k_stagger": stagger})
        for _, tiling, stagger in spread
    )


def neighbours(spec: Spec, shapes: Sequence[Extent]) -> Iterator[Spec]:
    """Changes whose effect the estimate sees badly: the tile order, and how far the cube cores may run ahead."""
    plan, kernel = make_plan(spec), spec.kernel
    changes: list[dict[str, dict[str, Any]]] = []
    if any(shape.m > plan.l1_tile.m and shape.n > plan.l1_tile.n for shape in shapes):
        changes += [
            {"mmad": {"k_stagger": not plan.main_loop.k_stagger}},
            {"kernel": {"swizzle_offset": 8 if kernel.swizzle_offset < 8 else 3}},
            {"kernel": {"swizzle_direction": 1 - plan.swizzle_direction}},
        ]
    if not Loops(spec).on_cube and not plan.ub_workspace:
        changes.append({"kernel": {"workspace_stages": 3}})
    return legal(changed(spec, **change) for change in changes)


def _variants(spec: Spec) -> Iterator[Spec]:
    schedules: list[tuple[dict[str, Any], str | None]] = [({}, None)]
    if Loops(spec).arch.l0c_to_ub:
        schedules.append(({}, "ub"))
    if spec.kernel.kind == "basic":
        schedules += [({"kind": "split_k"}, None), ({"kind": "stream_k"}, None)]
    schedules.append(({"tail_split": True}, None))
    for (kernel, workspace), l1, l0c in itertools.product(schedules, (2, 3, 4), (1, 2)):
        mmad = {"l1_stages": l1, "l0c_stages": l0c}
        yield changed(spec, kernel=kernel, epilogue={"workspace": workspace}, mmad=mmad)


def _tiles(spec: Spec, shapes: Sequence[Extent], chip: Chip) -> list[Extent]:
    dtype = DTYPES[spec.a.dtype]
    grain, largest = tile_grain(dtype), Extent(*map(max, zip(*shapes, strict=True)))

    def edges(extent: int) -> list[int]:
        # Besides the usual ones: the edge that gives each core one tile.
        wanted = (*_EDGES, min(ceil_div(extent, chip.cores), max(_EDGES)))
        return sorted({round_up(min(edge, extent), grain) for edge in wanted if edge >= min(extent / chip.cores, 64)})

    chunks = sorted({round_up(min(size // dtype.size, largest.k), grain) for size in _CHUNK_BYTES})
    return list(itertools.starmap(Extent, itertools.product(edges(largest.m), edges(largest.n), chunks)))
