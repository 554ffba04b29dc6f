"""CPU torch tensors as NumPy arrays, and back. torch is never imported here: whoever has a tensor has loaded it."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from catgen.dtypes import BFLOAT16
from catgen.errors import InputError

Array = NDArray[Any]


def is_tensor(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def as_array(name: str, value: Any) -> NDArray[Any]:
    """An array that shares the memory of `value`, if that is an array or a tensor."""
    try:
        if not is_tensor(value):
            return np.asarray(value)
        torch = sys.modules["torch"]
        if value.dtype == torch.bfloat16:  # torch does not know NumPy's
            return np.asarray(value.detach().view(torch.int16)).view(BFLOAT16.numpy)
        return np.asarray(value.detach())
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{name} is not an array or a dense CPU tensor: {error}") from None


def as_tensor(array: NDArray[Any]) -> Any:
    torch = sys.modules["torch"]
    if array.dtype.name == BFLOAT16.name:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)
