"""A call with gaps between the rows and matrices of every array, which the kernel must neither use nor change."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from catgen.base.findings import Finding
from catgen.emulator import Argument, In, Out, Outcome
from catgen.hardware.dtypes import DType
from catgen.ir import signature
from catgen.runner.packing import in_bytes
from catgen.runner.tensors import Array


class Padded:
    def __init__(self, arguments: Sequence[signature.Argument], dense: Mapping[str, Argument]) -> None:
        self.fields = dict(dense)
        self._results: dict[str, tuple[slice, ...]] = {}  # where each output lies in its padded array
        for place, item in enumerate(arguments):
            if isinstance(argument := dense[item.field], In | Out):
                self._pad(item, argument, 11 + place)  # so that no leading dimension can stand in for another

    def judged(self, outcome: Outcome) -> Outcome:
        """The outcome with dense outputs, and with a finding for each array that changed where it must not."""
        outputs, findings = dict(outcome.outputs), list(outcome.findings)
        for sent in self.fields.values():
            if isinstance(sent, In) and sent.name in outputs:
                returned, bits = outputs.pop(sent.name), f"u{sent.array.itemsize}"
                changed = returned.view(bits) != sent.array.view(bits)
                if result := self._results.get(sent.name):
                    outputs[sent.name], changed[result] = returned[result], False
                if changed.any():
                    where = f"between the rows of {sent.name}" if result else f"of its input {sent.name}"
                    message = f"the kernel changes {np.count_nonzero(changed)} elements {where}"
                    findings.append(Finding("out_of_bounds", "error", message))
        return replace(outcome, outputs=outputs, findings=tuple(findings))

    def _pad(self, item: signature.Argument, argument: In | Out, gap: int) -> None:
        field, pitch, stride = item.field, item.pitch, item.stride
        if isinstance(argument, Out) and not pitch:
            return
        like = argument.array if isinstance(argument, In) else argument
        shape = list(like.shape)
        if pitch:
            shape[-1] += gap * item.tensor.dtype.count(item.tensor.dtype.size)  # whole bytes
            self.fields[pitch] = shape[-1]
        if stride:
            shape[1] += 2
            self.fields[stride] = math.prod(shape[1:])
        array, used = _filled(shape, item.tensor.dtype), tuple(map(slice, like.shape))
        if isinstance(argument, In):
            array[used] = argument.array
        else:
            self._results[argument.name] = used
        self.fields[field] = In(argument.name, in_bytes(array), is_returned=True)


def _filled(shape: list[int], dtype: DType) -> Array:
    has_nan = dtype.is_float and dtype.bits >= 8
    return np.full(shape, np.nan if has_nan else dtype.largest, dtype.numpy)
