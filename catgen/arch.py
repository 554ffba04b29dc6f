"""One record for each architecture. The plan and the emulator both take their capacities from here."""

from dataclasses import dataclass

KIB = 1024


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
)
ARCHS = {arch.name: arch for arch in (ASCEND950, ATLAS_A2)}
