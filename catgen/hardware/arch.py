"""One record for each architecture. The plan and the emulator both take their capacities from here."""

import re
from dataclasses import dataclass

KIB = 1024
# A fractal is the cube's unit of storage and of work.
FRACTAL_ROWS = 16
FRACTAL_ROW_BYTES = 32


@dataclass(frozen=True)
class Arch:
    name: str
    tag: str  # the class in Catlass::Arch
    number: int  # CATLASS_ARCH and __NPU_ARCH__
    soc: str
    cube_cores: int  # each has two vector cores
    l1: int
    l0a: int
    l0b: int
    l0c: int
    bias_table: int
    fixpipe_buffer: int
    ub: int
    mmad_types: tuple[tuple[str, str], ...]  # the operands' type, and the accumulator's
    bias_types: tuple[tuple[str, str], ...]  # a type that the bias table takes, and the accumulator's
    fixpipe_types: tuple[tuple[str, str], ...]  # a type that L0C can be stored as, and the accumulator's
    l0a_layout: str
    l0c_to_ub: bool
    converts_fp8: bool
    has_registers: bool  # AscendC::Reg. Such chips also order dependent vector instructions by themselves
    ub_reserved: int  # at the top: on the 950 a cache, as upstream's samples allow for; on A2, Select's
    has_visitor_kernels: bool  # CATLASS's own kernels can run a visitor graph
    needs_sync_address: bool  # for flags between cores
    default_tile: tuple[int, int]
    default_chunk_bytes: int  # of K, in a row of an L1 tile
    example_list: str  # in a checkout's examples/CMakeLists.txt
    backend_options: tuple[str, ...] = ()  # what CATLASS's build passes to the compiler with -mllvm

    @property
    def ub_end(self) -> int:
        return self.ub - self.ub_reserved


_MMAD_TYPES = (("float16", "float32"), ("bfloat16", "float32"), ("float32", "float32"), ("int8", "int32"))
_BIAS_TYPES = (("float16", "float32"), ("float32", "float32"), ("int32", "int32"))
_FIXPIPE_TYPES = (("float16", "float32"), ("bfloat16", "float32"), ("float32", "float32"), ("int32", "int32"))

ASCEND950 = Arch(
    name="ascend950",
    tag="Ascend950",
    number=3510,
    soc="Ascend950PR_9589",
    cube_cores=32,
    l1=512 * KIB,
    l0a=64 * KIB,
    l0b=64 * KIB,
    l0c=256 * KIB,
    bias_table=4 * KIB,
    fixpipe_buffer=4 * KIB,
    ub=248 * KIB,
    mmad_types=(*_MMAD_TYPES, *((name, "float32") for name in ("float8_e4m3fn", "float8_e5m2", "float4_e2m1fn"))),
    bias_types=(*_BIAS_TYPES, ("bfloat16", "float32")),
    fixpipe_types=_FIXPIPE_TYPES,
    l0a_layout="zN",
    l0c_to_ub=True,
    converts_fp8=True,
    has_registers=True,
    ub_reserved=32 * KIB,
    has_visitor_kernels=True,
    needs_sync_address=False,
    default_tile=(256, 256),
    default_chunk_bytes=256,
    example_list="EXAMPLE_ASCEND950",
)
ATLAS_A2 = Arch(
    name="atlas_a2",
    tag="AtlasA2",
    number=2201,
    soc="Ascend910B1",
    cube_cores=24,
    l1=512 * KIB,
    l0a=64 * KIB,
    l0b=64 * KIB,
    l0c=128 * KIB,
    bias_table=1 * KIB,
    fixpipe_buffer=2 * KIB,
    ub=192 * KIB,
    mmad_types=_MMAD_TYPES,
    bias_types=_BIAS_TYPES,
    fixpipe_types=_FIXPIPE_TYPES,
    l0a_layout="zZ",
    l0c_to_ub=False,
    converts_fp8=False,
    has_registers=False,
    ub_reserved=8 * KIB,
    has_visitor_kernels=False,
    needs_sync_address=True,
    default_tile=(128, 256),
    default_chunk_bytes=512,
    example_list="EXAMPLE_ATLASA2",
    backend_options=("-cce-aicore-record-overflow=true", "-cce-aicore-dcci-insert-for-scalar=false"),
)
ARCHS = {arch.name: arch for arch in (ASCEND950, ATLAS_A2)}
SPELLINGS = (
    (ASCEND950, r"(ascend)?950(pr|dt)?\d*|a5|(dav)?3510"),
    (ATLAS_A2, r"(atlas)?a[23]|(ascend)?910(b\d?|c|93\d*)|(dav)?2201"),
)


def arch_named(name: object) -> Arch:
    """The architecture for a name in any usual spelling, such as 910B or dav-3510. Raises ValueError."""
    key = re.sub(r"[\s_-]", "", str(name)).lower()
    for arch, pattern in SPELLINGS:
        if re.fullmatch(pattern, key):
            return arch
    raise ValueError(f"unknown architecture {name!r:.60}; expected one of {', '.join(ARCHS)}")
