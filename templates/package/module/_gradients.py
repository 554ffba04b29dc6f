"""A gradient through an op is an error. torch.library's own default lets a forward-mode one pass as zero."""

from collections.abc import Callable
from typing import Any, NoReturn

import torch
from torch.autograd import forward_ad

_DEVICES = (torch._C.DispatchKey.CPU, torch._C.DispatchKey.PrivateUse1)
_AFTER_AUTOGRAD = torch._C._after_autograd_keyset


def _refuse(name: str) -> NoReturn:
    raise RuntimeError(f"{name} has no gradient: call it under torch.no_grad(), or detach its arguments")


# torch.compile traces a backward pass that may never run. As an op, the error waits until it does.
@torch.library.custom_op(f"{__package__}::_gradient", mutates_args=())
def _gradient(name: str, gradients: list[torch.Tensor]) -> torch.Tensor:
    _refuse(name)


_gradient.register_fake(lambda name, gradients: gradients[0].new_empty((), dtype=torch.float32))


def without_gradient(name: str, op: Callable[..., Any], run: Callable[..., Any]) -> Callable[..., Any]:
    """The op's kernel for autograd. `run` is its kernel for the devices."""

    def below(*values: Any) -> Any:
        with torch._C._AutoDispatchBelowAutograd():
            return op(*values)

    class Refusing(torch.autograd.Function):
        @staticmethod
        def forward(context: Any, *values: Any) -> Any:
            context.wanted = [(it.shape, it.dtype) if getattr(it, "requires_grad", False) else None for it in values]
            return below(*values)

        @staticmethod
        def backward(context: Any, *gradients: torch.Tensor) -> Any:
            never = _gradient(name, [gradient for gradient in gradients if gradient is not None])
            return tuple(it and never.to(it[1]).expand(it[0]) for it in context.wanted)

    def choose(keys: torch._C.DispatchKeySet, *values: Any) -> Any:
        if forward_ad._current_level >= 0 and any(
            isinstance(it, torch.Tensor) and forward_ad.unpack_dual(it).tangent is not None for it in values
        ):
            _refuse(name)
        if torch.is_grad_enabled() and torch._C._any_requires_grad(*values):
            return _refuse(name) if torch._C._are_functorch_transforms_active() else Refusing.apply(*values)
        is_next = (keys & _AFTER_AUTOGRAD).highestPriorityTypeId() in _DEVICES  # so the dispatcher can be spared
        return run(*values) if is_next else below(*values)

    return torch.compiler.disable(choose)
