"""A call whose arrays are laid out already, as the C++ `Launch` takes them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from catgen.base.errors import InputError
from catgen.emulator import Argument, In, Out
from catgen.ir.signature import Signature
from catgen.ir.tensors import Role
from catgen.runner.arrays import end_of_groups, scalar
from catgen.runner.pages import check_pages
from catgen.runner.tensors import Array


class RawCall:
    def __init__(self, signature: Signature, given: Mapping[str, Any]) -> None:
        program, names = signature.program, [field.name for field in signature.fields]
        optional = [field.name for field in signature.fields if field.cpp == "int64_t"]
        if wrong := sorted((given.keys() ^ set(names)) - set(optional)):
            raise InputError(f"the fields of {program.name} are {', '.join(names)}; see to {', '.join(wrong)}")
        self.numbers = {name: int(given.get(name, 0)) for name in (*map(str, signature.axes), *optional)}
        self.fields: dict[str, Argument] = {name: self.numbers.get(name, 0) for name in names}
        self._outputs: dict[str, Array] = {}
        tables = {}
        for argument in signature.arguments:
            tensor, array = argument.tensor, np.asarray(given[argument.field])
            if tensor.is_number:
                self.fields[argument.field] = scalar(tensor, array)
                continue
            if tensor in program.tables:
                tables[tensor] = array.view(tensor.dtype.numpy).reshape(tensor.array_shape(self.numbers))
            if tensor.role is Role.OUTPUT:
                self._outputs[tensor.name] = array
            # The checker holds a kernel to fill an output, unless a part of it is to stay as it is.
            must_fill = tensor.role is Role.OUTPUT and not program.groups and not given.get(argument.pitch)
            sent = In(tensor.name, array, is_returned=tensor.role is Role.OUTPUT)
            self.fields[argument.field] = Out(tensor.name, array.shape, array.dtype) if must_fill else sent
        if program.groups:
            end_of_groups(program.groups, tables[program.groups], self.numbers["m"])
        elif program.attention and tables:
            check_pages(tables, self.numbers, program.attention.page_size)

    def store(self, results: Mapping[str, Array]) -> None:
        for name, array in self._outputs.items():
            array[...] = results[name]
