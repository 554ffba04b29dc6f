"""How an epilogue runs: its lowering, its EVG nodes and its share of UB."""

from catgen.kernels.gemm.epilogue.cube import CubeEpilogue, cube_epilogue
from catgen.kernels.gemm.epilogue.planner import EpiloguePlan, plan_epilogue

__all__ = ["CubeEpilogue", "EpiloguePlan", "cube_epilogue", "plan_epilogue"]
