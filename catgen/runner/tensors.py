"""CPU torch tensors as NumPy arrays, and back. torch is never imported here: whoever has a tensor has loaded it."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from catgen.base.errors import InputError
from catgen.hardware.dtypes import BFLOAT16, FLOAT8_E8M0FNU, FLOAT8_TYPES

Array = NDArray[Any]
_FOREIGN = (BFLOAT16, *FLOAT8_TYPES, FLOAT8_E8M0FNU)  # torch has these too, but does not know ml_dtypes' arrays


def is_tensor(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def as_array(name: str, value: Any) -> NDArray[Any]:
    """An array that shares the memory of `value`, if that is an array or a tensor."""
    try:
        if not is_tensor(value):
            return np.asarray(value)
        torch = sys.modules["torch"]
        for dtype in _FOREIGN:
            if value.dtype == getattr(torch, dtype.name, None):
                return np.asarray(value.detach().view(getattr(torch, f"int{dtype.bits}"))).view(dtype.numpy)
        return np.asarray(value.detach())
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{name} is not an array or a dense CPU tensor: {error}") from None


def as_tensor(array: NDArray[Any]) -> Any:
    torch = sys.modules["torch"]
    if array.dtype.name in (dtype.name for dtype in _FOREIGN):
        return torch.from_numpy(array.view(f"i{array.itemsize}")).view(getattr(torch, array.dtype.name))
    return torch.from_numpy(array)
