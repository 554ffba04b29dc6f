"""Runs in a Python of its own, where the package is installed with its NPU side, and catgen cannot be imported."""

import sys
import types

import pytest
import torch

sys.modules["catgen"] = None
torch.ops.load_library(sys.argv[1])
torch.utils.rename_privateuse1_backend("npu")
torch._register_device_module("npu", types.ModuleType("npu"))
__import__("on_npu")
ops, stand_in = torch.ops.on_npu, torch.ops.stand_in


def whole(*shape):
    return torch.randint(-3, 4, shape).half()


wide, b, x = whole(2, 35, 100), whole(40, 24), whole(2, 35, 24)
given = wide.to("npu")[..., 7:47], b.to("npu"), x.to("npu")
waits, allocations = stand_in.waits(), stand_in.allocations()
d = ops.added(*given, 0.5)
assert (stand_in.waits() - waits, stand_in.allocations() - allocations) == (0, 2)  # the output and the workspace
del given
assert stand_in.released() == 4  # the queue holds neither the arguments nor the workspace
assert torch.equal(d.cpu(), wide[..., 7:47].float() @ b.float() + 0.5 * x)

a, experts = whole(20, 16), whole(3, 16, 8)
d = ops.grouped(a.to("npu"), experts.to("npu"), torch.tensor([5, 0, 9]).to("npu"))
assert torch.equal(d.cpu(), torch.cat([a[:5] @ experts[0], a[5:14] @ experts[2], torch.zeros(6, 8)]).float())

with pytest.raises(ValueError, match="b is on cpu, and a is on npu"):
    ops.added(whole(3, 40).to("npu"), b, whole(3, 24), 1.0)
with pytest.raises(RuntimeError, match="catgen is not installed"):
    ops.added(whole(3, 40), b, whole(3, 24), 1.0)
with pytest.raises(ValueError, match="added: alpha is too large for float32"):
    ops.added(whole(3, 40).to("npu"), b.to("npu"), whole(3, 24).to("npu"), 1e39)
stand_in.set_format(29)
with pytest.raises(ValueError, match="added: a has the NPU's format 29"):
    ops.added(whole(3, 40).to("npu"), b.to("npu"), whole(3, 24).to("npu"), 1.0)
print("all is well")
