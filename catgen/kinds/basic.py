"""Tiles go round the cores in turn."""

from catgen.kinds.kind import Kind


class Basic(Kind):
    name = "basic"
    is_interchangeable = True


KIND = Basic()
