"""Running a transformer's matrix products in 8-bit integers, on an x86 processor.

Each token is scaled by its own range, so no result depends on the other sentences of a batch.
"""

import copy

import torch
from torch import Tensor, nn


def quantized(model: nn.Module) -> nn.Module:
    """A copy of `model` for prediction. It shares all that is not in a linear layer."""
    layers = (each for each in model.modules() if isinstance(each, nn.Linear))
    shared = {id(each): each for each in model.parameters()}
    return copy.deepcopy(model, shared | {id(each): IntegerLinear(each) for each in layers})


class IntegerLinear(nn.Module):  # type: ignore[misc]
    """An `nn.Linear` with a bias, an even number of inputs, and rounded weights and inputs."""

    def __init__(self, layer: nn.Linear):
        super().__init__()
        weight = layer.weight.detach()
        # Without VNNI instructions, the products of two neighbouring inputs are added in 16 bits.
        # Bounding each pair of weights keeps that from overflowing, even after rounding.
        pairs = weight[:, ::2] + weight[:, 1::2]
        largest = torch.maximum(weight.abs().amax(dim=1), pairs.abs().amax(dim=1))
        self.step = largest.clamp(min=1e-20) / 127
        steps = (weight / self.step[:, None]).round_()
        self.packed = torch.ops.onednn.qlinear_prepack(steps.to(torch.int8), None)
        self.no_offset = torch.zeros(len(weight), dtype=torch.long)
        self.weight_sums, self.bias = steps.sum(dim=1) * self.step, layer.bias.detach()

    def forward(self, inputs: Tensor) -> Tensor:
        low, high = inputs.amin(dim=-1, keepdim=True), inputs.amax(dim=-1, keepdim=True)
        step = (high - low).clamp(min=1e-20) / 255
        steps = torch.addcmul(0.5 - low / step, inputs, 1 / step).to(torch.uint8)
        weights = self.packed, self.step, self.no_offset
        products = torch.ops.onednn.qlinear_pointwise(
            steps, 1.0, 0, *weights, None, 1.0, 0, torch.float32, "none", [], ""
        )
        # inputs ≈ steps × step + low
        torch.addcmul(self.bias, products, step, out=products)
        return products.addcmul_(low, self.weight_sums)
