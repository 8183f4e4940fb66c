"""The ranker's network: all-MiniLM-L6-v2 with fewer neurons, and small heads."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import getitem
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel

from ibc_build.selection.ranker import word_pieces
from ibc_build.util.batches import in_chunks

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
NEURONS = 512
"""In each feed-forward layer, of 1,536."""
BATCH = 32


def batches(texts: Sequence[str], rng: random.Random) -> Iterator[tuple[list[int], Tensor]]:
    """Row numbers and padded word pieces, for sentences of about one length at a time."""
    pieces = [torch.tensor(word_pieces(text)) for text in texts]
    order = sorted(range(len(texts)), key=lambda row: len(pieces[row]) + rng.uniform(0, 3))
    chunks = list(in_chunks(order, BATCH))
    for rows in rng.sample(chunks, len(chunks)):
        yield rows, nn.utils.rnn.pad_sequence([pieces[row] for row in rows], batch_first=True)


class Outputs(NamedTuple):
    """The first three are log odds."""

    sided: Tensor
    conservative: Tensor
    loaded: Tensor
    vectors: Tensor


class Student(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = AutoModel.from_pretrained(
            ENCODER,
            add_pooling_layer=False,
            attn_implementation="eager",  # It trains twice as fast on a CPU.
            hidden_dropout_prob=0.0,
            attention_probs_dropout_prob=0.0,
        )
        self.encoder.embeddings.requires_grad_(False)
        width = self.encoder.config.hidden_size
        self.sided = nn.Sequential(nn.Linear(2 * width, 128), nn.GELU(), nn.Linear(128, 1))
        self.which_side = nn.Linear(2 * width, 1)  # It helps training, and is not exported.
        self.loaded = nn.Linear(2 * width, 1)

    def forward(self, ids: Tensor) -> Outputs:
        mask = (ids > 0)[..., None]
        with torch.autocast("cpu", torch.bfloat16):
            pieces = self.encoder(ids, mask[..., 0]).last_hidden_state.float()
        mean = (pieces * mask).sum(1) / mask.sum(1)
        summary = torch.cat([pieces[:, 0], mean], 1)
        odds = (head(summary)[:, 0] for head in (self.sided, self.which_side, self.loaded))
        return Outputs(*odds, functional.normalize(mean))

    @torch.no_grad()
    def predict(self, texts: Sequence[str]) -> tuple[Tensor, Tensor]:
        """Each sentence's log odds of taking a side, and its vector."""
        odds = torch.empty(len(texts))
        vectors = torch.empty(len(texts), self.encoder.config.hidden_size)
        for rows, ids in batches(texts, random.Random(0)):
            odds[rows], _, _, vectors[rows] = self(ids)
        return odds, vectors

    @torch.no_grad()
    def prune(self, texts: Sequence[str]) -> None:
        """Keep the `NEURONS` of each layer from which its output on `texts` is best rebuilt."""
        layers, outputs, masks = self.encoder.encoder.layer, defaultdict(list), []
        hooks = [
            layer.intermediate.register_forward_hook(lambda part, _, out: outputs[part].append(out))
            for layer in layers
        ]
        for _, ids in batches(texts, random.Random(0)):
            self(ids)
            masks.append(ids > 0)
        for layer, hook in zip(layers, hooks, strict=True):
            hook.remove()
            unpadded = map(getitem, outputs.pop(layer.intermediate), masks, strict=True)
            activations = torch.cat(list(unpadded)).float()  # [piece, neuron]
            maker, reader = layer.intermediate.dense, layer.output.dense
            kept, weight = _remove_neurons(reader.weight.clone(), activations.T.cov())
            reader.bias += (reader.weight - weight) @ activations.mean(0)
            reader.weight = nn.Parameter(weight[:, kept])
            maker.weight, maker.bias = map(nn.Parameter, (maker.weight[kept], maker.bias[kept]))


def _remove_neurons(weight: Tensor, covariance: Tensor) -> tuple[Tensor, Tensor]:
    """Optimal Brain Surgeon (Hassibi and Stork 1993): the neuron that the others can best stand
    in for goes next, and they take over its weights."""
    kept = torch.ones(len(covariance), dtype=torch.bool)
    inverse = (covariance + 0.01 * covariance.diag().mean() * torch.eye(len(kept))).inverse()
    while kept.sum() > NEURONS:
        gone = (weight.square().sum(0) / inverse.diag()).where(kept, torch.inf).argmin()
        share = inverse[gone] / inverse[gone, gone]
        weight.addr_(-weight[:, gone], share)
        inverse.addr_(-inverse[:, gone], share)
        kept[gone] = False
    return kept, weight
