"""The parser's network: an encoder with a span classifier and a tagger on top.

A gap between two words is the pair of their vectors, and a span is scored from the gaps at its
ends (Stern, Andreas and Klein 2017; Kitaev and Klein 2018).
"""

from dataclasses import dataclass, replace

import torch
from tokenizers import Tokenizer, pre_tokenizers
from torch import Tensor, nn
from transformers import AutoModel

from ibc_build.parsing.decoding import THRESHOLD

MATCH = 64


@dataclass(frozen=True)
class Recipe:
    encoder: str
    frozen_layers: int
    dropout: float
    hidden: int
    rate: float
    words_per_batch: int
    lower_cased_share: float
    epochs: int
    kept: tuple[int, int] | None = None
    """If it is pruned, how many feed-forward neurons and attention heads each layer keeps."""


_STUDENT = Recipe("sentence-transformers/all-MiniLM-L6-v2", 0, 0.1, 160, 3e-4, 1200, 0.15, 4)
RECIPES = {
    "teacher": Recipe("FacebookAI/roberta-base", 2, 0.1, 256, 1e-4, 600, 0.2, 5),
    "student": _STUDENT,
    "pruned": replace(_STUDENT, dropout=0, rate=2e-4, epochs=2, kept=(512, 12)),
    "final": replace(_STUDENT, dropout=0, rate=2e-4, epochs=2, kept=(512, 6)),
}


def load_tokenizer(recipe: Recipe) -> Tokenizer:
    tokenizer = Tokenizer.from_pretrained(recipe.encoder)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    if isinstance(tokenizer.pre_tokenizer, pre_tokenizers.ByteLevel):
        tokenizer.pre_tokenizer.add_prefix_space = True  # Words come one at a time.
    return tokenizer


class SpanNetwork(nn.Module):
    def __init__(self, recipe: Recipe, chains: int, tags: int):
        super().__init__()
        self.encoder = AutoModel.from_pretrained(
            recipe.encoder,
            add_pooling_layer=False,
            attn_implementation="eager",  # Twice as fast to train on a CPU.
            attention_probs_dropout_prob=0.0,
            hidden_dropout_prob=recipe.dropout,
        )
        embeddings = self.encoder.embeddings
        embeddings.word_embeddings.requires_grad_(False)
        if recipe.frozen_layers:
            embeddings.requires_grad_(False)
            self.encoder.encoder.layer[: recipe.frozen_layers].requires_grad_(False)
        types = embeddings.token_type_embeddings.weight
        self.is_told_capitals = len(types) > 1
        with torch.no_grad():  # A second token type now means "capitalised".
            types[1:] = types[0]
        width = self.encoder.config.hidden_size
        self.sizes = [recipe.hidden, recipe.hidden, MATCH, MATCH]
        self.ends = nn.Linear(2 * width, sum(self.sizes))
        self.phrase = nn.Linear(recipe.hidden, 1)
        self.chain = nn.Linear(recipe.hidden, chains)
        self.tag = nn.Linear(width, tags)
        nn.init.constant_(self.phrase.bias, -3.0)
        for layer in self.encoder.encoder.layer if recipe.kept else ():
            (neurons, heads), own = recipe.kept, layer.attention.self
            own.num_attention_heads, inner = heads, heads * own.attention_head_size
            own.query, own.key, own.value = (nn.Linear(width, inner) for _ in range(3))
            layer.attention.output.dense = nn.Linear(inner, width)
            layer.intermediate.dense = nn.Linear(width, neurons)
            layer.output.dense = nn.Linear(neurons, width)

    def forward(
        self, ids: Tensor, capitals: Tensor, last: Tensor, mask: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Each span's log-odds of being a phrase, each gap as start and as end, and tag scores."""
        types = capitals if self.is_told_capitals else None
        pieces = self.encoder(ids, attention_mask=mask, token_type_ids=types).last_hidden_state
        return self.scores(pieces[torch.arange(len(ids))[:, None], last])

    def scores(self, words: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """From [batch, words + 2, width], the vectors of the words and the markers around them."""
        gaps = self.ends(torch.cat([words[:, :-1], words[:, 1:]], dim=-1))
        start, end, opens, closes = gaps.split(self.sizes, dim=-1)
        hidden = torch.relu(start[:, :, None] + end[:, None])  # [batch, start, end, hidden]
        odds = self.phrase(hidden)[..., 0] + opens @ closes.transpose(1, 2) / MATCH**0.5
        return odds, start, end, self.tag(words[:, 1:-1])

    def chain_scores(self, start: Tensor, end: Tensor) -> Tensor:
        return self.chain(torch.relu(start + end).float())

    def phrases(self, odds: Tensor, starts: Tensor, ends: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Of one sentence: the spans that `decode` needs, their probabilities and their chains."""
        gap, probability = torch.arange(odds.shape[0]), odds.sigmoid()
        width = gap - gap[:, None]
        spans = ((width > 0) & (probability > THRESHOLD) | (width == gap[-1])).nonzero()
        start, end = spans[:, 0], spans[:, 1]
        return (
            spans,
            probability[start, end],
            self.chain_scores(starts[start], ends[end]).argmax(-1),
        )
