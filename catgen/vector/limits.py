"""What the vector cores' copies can address."""

from catgen.ir.limits import UINT32_MAX, Rule, at_most, pitch
from catgen.ir.signature import Argument

IN_BYTES = "the vector cores' copies take a pitch as 32 bits of bytes"


def pitch_in_bytes(argument: Argument) -> Rule:
    return at_most((pitch(argument),), argument.tensor.dtype.count(UINT32_MAX), IN_BYTES)
