"""A matmul on the cube cores, with an epilogue."""

from catgen.kernels.gemm.plan import GemmPlan

PLAN = GemmPlan
