"""Cutting a student down to the neurons and attention heads that matter, for speed."""

import random

import torch
from model import Model

from ibc_build.treebank.trees import Tree

SAMPLE = 3000
# For neurons and for heads: the layer that reads them, and the layers that make them
PARTS = {
    "output.dense": ["intermediate.dense"],
    "attention.output.dense": [f"attention.self.{name}" for name in ("query", "key", "value")],
}


def pruned(larger: Model, role: str, trees: list[Tree], rng: random.Random) -> Model:
    """A unit matters as much as the loss would change without it (Molchanov et al. 2019)."""
    model, sample = Model(role, *larger.labels), rng.sample(trees, SAMPLE)
    layers, weights = larger.network.encoder.encoder.layer, larger.network.state_dict()
    sizes = 1, layers[0].attention.self.attention_head_size
    for (reader, makers), size, count in zip(PARTS.items(), sizes, model.recipe.kept, strict=True):
        read = [layer.get_submodule(reader).weight for layer in layers]  # Each [width, inner]
        matter = 0
        for batch in larger.batches([tree.words() for tree in sample], rng):
            slopes = torch.autograd.grad(larger.loss([sample[n] for n in batch], rng), read)
            change = (torch.stack(slopes) * torch.stack(read).detach()).sum(1)
            matter += change.unflatten(1, (-1, size)).sum(2) ** 2  # [layer, unit]
        axes = {f"{maker}.{part}": 0 for maker in makers for part in ("weight", "bias")}
        for number, units in enumerate(matter.topk(count).indices):
            kept = (size * units[:, None] + torch.arange(size)).flatten()
            for name, axis in (axes | {f"{reader}.weight": 1}).items():
                key = f"encoder.encoder.layer.{number}.{name}"
                weights[key] = weights[key].index_select(axis, kept)
    model.network.load_state_dict(weights)
    return model
