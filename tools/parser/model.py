"""A network with its tokenizer and its labels, as it is trained, saved and run in PyTorch."""

import json
import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import torch
from network import RECIPES, SpanNetwork, load_tokenizer
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from ibc_build.parsing.decoding import LabelSet
from ibc_build.parsing.pieces import PieceReader
from ibc_build.treebank.trees import Span, Tree, read_tree
from ibc_build.util.progress import track

IGNORED = -100
PIECES_PER_WORD = 1.2


def unary_chains(tree: Tree) -> dict[Span, str]:
    categories = defaultdict(list)
    for node in tree.children[0].nodes():
        if node.children:
            categories[node.span].append(node.category)
    return {span: "+".join(chain) for span, chain in categories.items()}


def tags_of(tree: Tree) -> list[str]:
    return [leaf.category for leaf in tree.leaves()]


class Model:
    def __init__(self, role: str, chains: list[str], tags: list[str]):
        self.role, self.recipe, self.labels = role, RECIPES[role], LabelSet(chains, tags)
        self.network = SpanNetwork(self.recipe, len(chains), len(tags))
        self.reader = PieceReader(load_tokenizer(self.recipe))

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        torch.save(self.network.state_dict(), folder / "weights.pt")
        (folder / "labels.json").write_text(json.dumps({"role": self.role} | self.labels._asdict()))

    @classmethod
    def load(cls, folder: Path) -> Model:
        model = cls(**json.loads((folder / "labels.json").read_text()))
        model.network.load_state_dict(torch.load(folder / "weights.pt"))
        return model

    def batches(self, sentences: Sequence[list[str]], rng: random.Random) -> list[list[int]]:
        """The sentences' numbers, with those of about as many pieces together, in random order."""
        sizes = [len(self.reader(words).ids) for words in sentences]
        groups: list[list[int]] = [[]]
        for number in sorted(range(len(sizes)), key=lambda n: sizes[n] + 2 * rng.random()):
            pieces = (len(groups[-1]) + 1) * sizes[number]
            if pieces > self.recipe.words_per_batch * PIECES_PER_WORD:
                groups.append([])
            groups[-1].append(number)
        return rng.sample(groups, len(groups))

    def run(self, sentences: Sequence[list[str]]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        columns = list(zip(*map(self.reader, sentences), strict=True))
        ids, capitals, last = (_pad(column, 0) for column in columns)
        with torch.autocast("cpu", torch.bfloat16):
            odds, starts, ends, tags = self.network(ids, capitals, last, _pad(columns[0], -1) >= 0)
        return odds.float(), starts, ends, tags.float()

    def loss(self, trees: Sequence[Tree], rng: random.Random) -> Tensor:
        share, (chains, tags) = self.recipe.lower_cased_share, self.labels
        sentences = [
            [word.lower() for word in words] if rng.random() < share else words
            for words in map(Tree.words, trees)
        ]
        odds, starts, ends, tag_scores = self.run(sentences)
        phrases = [
            (row, *span, chains.index(chain) if chain in chains else IGNORED)
            for row, tree in enumerate(trees)
            for span, chain in unary_chains(tree).items()
        ]
        row, start, end, chain = torch.tensor(phrases).T
        is_phrase = torch.zeros_like(odds).index_put((row, start, end), torch.tensor(1.0))
        lengths, gap = torch.tensor([len(words) for words in sentences]), torch.arange(len(odds[0]))
        is_span = (gap[:, None] < gap) & (gap <= lengths[:, None, None])
        tag = _pad([[tags.index(tag) for tag in tags_of(tree)] for tree in trees], IGNORED)
        chain_scores = self.network.chain_scores(starts[row, start], ends[row, end])
        return (
            functional.binary_cross_entropy_with_logits(odds, is_phrase, is_span, reduction="sum")
            + functional.cross_entropy(chain_scores, chain, reduction="sum")
            + functional.cross_entropy(tag_scores.transpose(1, 2), tag, reduction="sum") / 2
        ) / self.recipe.words_per_batch

    @torch.no_grad()
    def parse(self, sentences: Sequence[list[str]]) -> list[Tree]:
        self.network.eval()
        trees = {}
        for batch in track(self.batches(sentences, random.Random(0)), "Parsing"):
            outputs = self.run([sentences[number] for number in batch])
            for number, odds, starts, ends, tags in zip(batch, *outputs, strict=True):
                size = len(words := sentences[number])
                phrases = self.network.phrases(odds[: size + 1, : size + 1], starts, ends)
                found = (each.tolist() for each in (*phrases, tags[:size].argmax(-1)))
                trees[number] = read_tree(self.labels.decode(words, *found))
        return [trees[number] for number in range(len(sentences))]


def _pad(rows: Sequence[list[int]], value: int) -> Tensor:
    return pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=value)
