"""Ascend C's Matmul API, which tiles and schedules by itself."""

from catgen.kinds.kind import Kind


class MatmulApi(Kind):
    name = "matmul_api"
    template = "matmul_api"


KIND = MatmulApi()
