"""How a program is run. No key here changes what it computes, beyond the order of its roundings."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field, WithJsonSchema, model_serializer

from catgen.base.errors import SpecError
from catgen.hardware.arch import Arch
from catgen.ir.signature import shape_text
from catgen.kinds import KINDS
from catgen.kinds.k_split import KSplit
from catgen.kinds.kind import Kind
from catgen.spec.base import AnyCase, Model, one_of
from catgen.spec.schema import Spelled

MAX_EXTENT = 2**31 - 1
_BETWEEN_EXTENTS = r"\s*[xX*,\u00d7]\s*|\s+"
Workspace = Literal["gm", "ub"]
Visitor = Literal["auto", "tree", "topological"]
Groups = Literal["sizes", "ends"]
Resident = Literal["none", "a", "b"]
Repack = Literal["none", "a", "b", "both"]
# What these keys are where neither the spec nor a typical shape says otherwise.
USUAL: dict[str, dict[str, Any]] = {
    "mmad": {"l1_stages": 2, "l0c_stages": 1, "stagger_step": 1, "resident": "none", "repack": "none"},
    "kernel": {"tail_split": False, "tail_cut": False, "swizzle_offset": 3},
}


def _whole_numbers(shape: object) -> tuple[int, ...]:
    parts = re.split(_BETWEEN_EXTENTS, shape.strip()) if isinstance(shape, str) else shape
    if isinstance(parts, list | tuple) and all(re.fullmatch(r"\d{1,10}", str(part)) for part in parts):
        extents = tuple(map(int, parts))
        if all(0 < extent <= MAX_EXTENT for extent in extents):
            return extents
    return ()


def parse_shape(shape: object) -> tuple[int, ...]:
    """From a list of numbers, or from text such as 256x512x1024. Raises ValueError."""
    if len(extents := _whole_numbers(shape)) in (2, 3):
        return extents
    raise ValueError(
        f"{shape!r:.60} is not M, N and K: give three whole numbers above 0, such as 256x512x1024, "
        "or two for a kernel with no matmul. Attention's three are BxSqxSkv"
    )


def _parse_tile(tile: object) -> tuple[int, ...]:
    if len(extents := _whole_numbers(tile)) == 3:
        return extents
    raise ValueError(f"{tile!r:.60} is not M, N and K: give three whole numbers above 0, such as 128x256x64")


def _extents_schema(fewest: int) -> WithJsonSchema:
    as_list = {"type": "array", "items": {"type": "integer", "minimum": 1}, "minItems": fewest, "maxItems": 3}
    as_text = {"type": "string", "pattern": rf"^\s*\d+(({_BETWEEN_EXTENTS})\d+){{{fewest - 1},2}}\s*$"}
    return WithJsonSchema({"anyOf": [as_list, as_text]})


Extents = Annotated[tuple[int, ...], BeforeValidator(parse_shape), _extents_schema(2)]
Tile = Annotated[tuple[int, int, int], BeforeValidator(_parse_tile), _extents_schema(3)]


class BlockMmad(Model):
    """The main loop on the cube core. A field that is left unset is chosen by the plan."""

    l1_tile: Tile | None = Field(None, description="M, N and K of a tile in L1")
    l0_tile: Tile | None = Field(None, description="The M and N of l1_tile, and at most its K")
    k_stagger: bool | None = Field(None, description="Each core starts at its own K tile")
    stagger_step: int | None = Field(
        None, ge=1, le=1024, description="K tiles between the starts of neighbouring cores"
    )
    hf32: bool = Field(False, description="Round float32 operands to HF32, for speed")
    unit_flag: bool | None = Field(None, description="The store of a tile overlaps its last mma")
    l1_stages: int | None = Field(None, ge=1, le=4, description="Buffers in L1")
    l0_stages: int = Field(2, ge=1, le=4, description="Buffers in L0A and L0B")
    l0c_stages: int | None = Field(None, ge=1, le=4, description="Buffers in L0C")
    half_stores: bool | None = Field(None, description="For int8: half of a tile is stored while the other is finished")
    preload: bool | None = Field(None, description="The next tile's first loads come before this one's last mma steps")
    resident: Annotated[Resident, AnyCase, Spelled(get_args(Resident))] | None = Field(
        None, description="The operand that stays in L1 from one tile to the next, where it fits"
    )
    repack: Annotated[Repack, AnyCase, Spelled(get_args(Repack))] | None = Field(
        None, description="The operands that the vector cores first copy into the cube's format"
    )


class BlockEpilogue(Model):
    """How the epilogue runs on the vector cores. A field that is left unset is chosen by the plan."""

    workspace: Annotated[Workspace, AnyCase, Spelled(get_args(Workspace))] | None = Field(
        None, description="Where the cube core hands the product over"
    )
    visitor: Annotated[Visitor, AnyCase, Spelled(get_args(Visitor))] = Field(
        "auto", description="Which of CATLASS's visitors holds the graph"
    )
    vf_fusion: bool | None = Field(None, description="Compute the whole epilogue in registers, in one vector function")
    compute_length: int | None = Field(None, gt=0, multiple_of=64, description="Elements in one pass through UB")


class Kernel(Model):
    """How the tiles are shared out among the cores."""

    kind: Annotated[str, BeforeValidator(one_of(KINDS)), Spelled(KINDS)] = Field(
        "basic", description="The schedule, and whether the operands have a batch or group axis"
    )
    groups: Annotated[Groups, AnyCase, Spelled(get_args(Groups))] = Field(
        "sizes", description="Whether a grouped kernel takes group_sizes, or their running totals as group_ends"
    )
    splits: int | None = Field(None, ge=2, le=64, description="For split_k, the parts that each tile is cut into")
    tail_split: bool | Literal["stream"] | None = Field(
        None, description="Cut the last wave's tiles along K: into equal parts, or into a stretch for each core"
    )
    tail_cut: bool | None = Field(None, description="Cut the last wave's tiles along M and N instead")
    swizzle_offset: int | None = Field(None, ge=1, le=1024, description="How many tiles thick a band of tiles is")
    swizzle_direction: Literal[0, 1] | None = Field(None, description="Bands of rows (0) or of columns (1)")
    workspace_stages: int | None = Field(None, ge=1, le=3, description="Tiles of GM workspace for each cube core")
    cores: int | None = Field(None, ge=1, description="The most cube cores to use")


SECTIONS = ("mmad", "epilogue", "kernel")


class Variant(Model):
    """A typical shape, and the keys that hold for it in place of the spec's own."""

    shape: Extents = Field(description="The typical shape that this variant is for")
    mmad: BlockMmad = Field(default_factory=BlockMmad, description="Keys of the main loop")
    epilogue: BlockEpilogue = Field(default_factory=BlockEpilogue, description="Keys of the epilogue")
    kernel: Kernel = Field(default_factory=Kernel, description="Keys of the tile order")

    @property
    def sections(self) -> dict[str, dict[str, Any]]:
        """A key that is given counts even at its default, since the spec's own may not be."""
        tables = {name: getattr(self, name).model_dump(exclude_unset=True, exclude_none=True) for name in SECTIONS}
        return {name: keys for name, keys in tables.items() if keys}

    @model_serializer
    def _given_keys(self) -> dict[str, Any]:
        """Extents are text, which takes one line of TOML where a list takes five."""

        def short(keys: Mapping[str, Any]) -> dict[str, Any]:
            return {key: shape_text(it) if isinstance(it, tuple) else it for key, it in keys.items()}

        return {"shape": shape_text(self.shape), **{name: short(keys) for name, keys in self.sections.items()}}


@dataclass(frozen=True)
class Schedule:
    arch: Arch
    shape: tuple[int, ...] | None  # a typical one
    mmad: BlockMmad
    epilogue: BlockEpilogue
    kernel: Kernel
    count: int | None = None  # the typical number of batches or groups
    batch_invariant: bool = False  # a row's bits may depend neither on the other rows nor on M, typical or actual

    @property
    def kind(self) -> Kind:
        return KINDS[self.kernel.kind]

    @cached_property
    def k_split(self) -> KSplit:
        return self.kind.k_split(self.kernel.splits, self.kernel.tail_split or False, bool(self.kernel.tail_cut))

    @property
    def settles_workspace(self) -> bool:
        """Whether its keys already say how a tile reaches the vector cores."""
        return bool(self.epilogue.workspace or self.kernel.workspace_stages or self.k_split.splits)

    def or_usual(self, section: str, key: str) -> Any:
        value = getattr(getattr(self, section), key)
        return USUAL[section][key] if value is None else value

    @cached_property
    def l1_stages(self) -> int:
        return int(self.or_usual("mmad", "l1_stages"))

    @cached_property
    def l0c_stages(self) -> int:
        return int(self.or_usual("mmad", "l0c_stages"))

    def allow_only(self, keys: Collection[str], why: str) -> None:
        """Refuses any other that is not at its default."""
        for section in SECTIONS:
            for key, value in getattr(self, section).model_dump(exclude_defaults=True).items():
                if f"{section}.{key}" not in keys and value != USUAL.get(section, {}).get(key):
                    raise SpecError(f"{section}.{key}: {why}; remove it")

    def changed(self, **sections: Mapping[str, Any]) -> "Schedule":
        return replace(self, **{name: getattr(self, name).model_copy(update=keys) for name, keys in sections.items()})

    def shared_with(self, others: Collection["Schedule"]) -> "Schedule":
        """With only the keys on which all agree, since a variant cannot unset one."""
        sections = {}
        for name in SECTIONS:
            own, theirs = getattr(self, name), [getattr(other, name) for other in others]
            sections[name] = type(own)(**{key: it for key, it in own if all(getattr(x, key) == it for x in theirs)})
        return replace(self, shape=None, **sections)

    def as_variant_of(self, base: "Schedule") -> Variant:
        own, other = ({name: getattr(it, name).model_dump() for name in SECTIONS} for it in (self, base))
        keys = {name: {key: it for key, it in own[name].items() if it != other[name][key]} for name in SECTIONS}
        return Variant.model_validate({"shape": self.shape, **keys})
