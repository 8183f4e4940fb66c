"""The bundled parser's network: an encoder with a span classifier and a tagger on top.

A gap between two words is the pair of their vectors, and a span is scored from the gaps at its
ends (Stern, Andreas and Klein 2017; Kitaev and Klein 2018).
"""

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoModel

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
HIDDEN = 160
MATCH = 64


def load_tokenizer() -> Tokenizer:
    tokenizer = Tokenizer.from_pretrained(ENCODER)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


class SpanNetwork(nn.Module):
    def __init__(self, chains: int, tags: int):
        super().__init__()
        self.encoder = AutoModel.from_pretrained(
            ENCODER, add_pooling_layer=False, attention_probs_dropout_prob=0.0
        )
        embeddings = self.encoder.embeddings
        embeddings.word_embeddings.requires_grad_(False)
        with torch.no_grad():  # The second token type now means "capitalised".
            embeddings.token_type_embeddings.weight[1] = embeddings.token_type_embeddings.weight[0]
        width = self.encoder.config.hidden_size
        self.ends = nn.Linear(2 * width, 2 * (HIDDEN + MATCH))
        self.phrase = nn.Linear(HIDDEN, 1)
        self.chain = nn.Linear(HIDDEN, chains)
        self.tag = nn.Linear(width, tags)
        nn.init.constant_(self.phrase.bias, -3.0)

    def forward(
        self, ids: Tensor, capitals: Tensor, last: Tensor, mask: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Each span's log-odds of being a phrase, its hidden layer, and each word's tag scores."""
        pieces = self.encoder(ids, attention_mask=mask, token_type_ids=capitals).last_hidden_state
        words = pieces[torch.arange(len(ids))[:, None], last]  # [batch, words + 2, width]
        gaps = self.ends(torch.cat([words[:, :-1], words[:, 1:]], dim=-1))
        start, end, opens, closes = gaps.split([HIDDEN, HIDDEN, MATCH, MATCH], dim=-1)
        hidden = torch.relu(start[:, :, None] + end[:, None])  # [batch, start, end, HIDDEN]
        odds = self.phrase(hidden)[..., 0] + opens @ closes.transpose(1, 2) / MATCH**0.5
        return odds, hidden, self.tag(words[:, 1:-1])
