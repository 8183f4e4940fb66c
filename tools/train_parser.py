"""Train the bundled parser. data/parser/README.md has the commands and the results."""

import argparse
import json
import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import penn
import torch
from parser_network import SpanNetwork, load_tokenizer
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from ibc_build.core.trees import Span, Tree
from ibc_build.methods.parsing.cky import decode
from ibc_build.methods.parsing.pieces import PieceReader

WORDS_PER_BATCH = 550
LOWER_CASED_SHARE = 0.3
RARE_CHAIN = 5
IGNORED = -100


def unary_chains(tree: Tree) -> dict[Span, str]:
    categories = defaultdict(list)
    for node in tree.children[0].nodes():
        if node.children:
            categories[node.span].append(node.category)
    return {span: "+".join(chain) for span, chain in categories.items()}


def tags_of(tree: Tree) -> list[str]:
    return [leaf.category for leaf in tree.leaves()]


@dataclass
class Trainer:
    network: SpanNetwork
    reader: PieceReader
    chains: list[str]
    tags: list[str]

    def run(self, sentences: Sequence[list[str]]) -> tuple[Tensor, Tensor, Tensor]:
        columns = zip(*map(self.reader, sentences), strict=True)
        ids, capitals, last = (_pad(column, 0) for column in columns)
        with torch.autocast("cpu", torch.bfloat16):
            odds, hidden, tags = self.network(ids, capitals, last, ids > 0)
        return odds.float(), hidden, tags.float()

    def loss(self, trees: Sequence[Tree], rng: random.Random) -> Tensor:
        sentences = [
            [word.lower() for word in words] if rng.random() < LOWER_CASED_SHARE else words
            for words in map(Tree.words, trees)
        ]
        odds, hidden, tag_scores = self.run(sentences)
        phrases = [
            (row, *span, self.chains.index(chain) if chain in self.chains else IGNORED)
            for row, tree in enumerate(trees)
            for span, chain in unary_chains(tree).items()
        ]
        row, start, end, chain = torch.tensor(phrases).T
        is_phrase = torch.zeros_like(odds).index_put((row, start, end), torch.tensor(1.0))
        lengths, gap = torch.tensor([len(words) for words in sentences]), torch.arange(len(odds[0]))
        is_span = (gap[:, None] < gap) & (gap <= lengths[:, None, None])
        tags = _pad([[self.tags.index(tag) for tag in tags_of(tree)] for tree in trees], IGNORED)
        chain_scores = self.network.chain(hidden[row, start, end].float())
        return (
            functional.binary_cross_entropy_with_logits(odds, is_phrase, is_span, reduction="sum")
            + functional.cross_entropy(chain_scores, chain, reduction="sum")
            + functional.cross_entropy(tag_scores.transpose(1, 2), tags, reduction="sum") / 2
        ) / WORDS_PER_BATCH

    @torch.no_grad()
    def parse(self, words: list[str]) -> Tree:
        odds, hidden, tag_scores = self.run([words])
        tags = [self.tags[tag] for tag in tag_scores[0].argmax(-1)]
        chain = self.network.chain(hidden[0].float()).argmax(-1)
        return decode(words, tags, odds[0].sigmoid().numpy(), chain.numpy(), self.chains)


def _pad(rows: Sequence[list[int]], value: int) -> Tensor:
    return pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=value)


def batches(trees: Sequence[Tree], rng: random.Random) -> Iterator[list[Tree]]:
    """One epoch, in random order, with sentences of about the same length together."""
    groups: list[list[Tree]] = [[]]
    for tree in sorted(trees, key=lambda tree: tree.span.end * rng.uniform(0.9, 1.1)):
        if (len(groups[-1]) + 1) * (tree.span.end + 2) > WORDS_PER_BATCH:
            groups.append([])
        groups[-1].append(tree)
    yield from rng.sample(groups, len(groups))


def train(trees: list[Tree], development: list[Tree], epochs: int, seed: int) -> Trainer:
    rng = random.Random(seed)
    torch.manual_seed(seed)
    counts = Counter(chain for tree in trees for chain in unary_chains(tree).values())
    chains = sorted(chain for chain, count in counts.items() if count >= RARE_CHAIN)
    tags = sorted({tag for tree in trees for tag in tags_of(tree)})
    network = SpanNetwork(len(chains), len(tags))
    trainer = Trainer(network, PieceReader(load_tokenizer()), chains, tags)

    plan = [list(batches(trees, rng)) for _ in range(epochs)]
    steps = sum(map(len, plan))
    head = [weight for name, weight in network.named_parameters() if "encoder" not in name]
    groups = [{"params": network.encoder.parameters(), "lr": 3e-4}, {"params": head, "lr": 2e-3}]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / 200, 1 - step / steps)
    )
    began = time.monotonic()
    for number, epoch in enumerate(plan, 1):
        network.train()
        for batch in epoch:
            trainer.loss(batch, rng).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        network.eval()
        score = penn.f1((tree, trainer.parse(tree.words())) for tree in development)
        print(f"epoch {number}: development F1 {score:.2f}, {time.monotonic() - began:.0f} s")
    return trainer


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("treebanks", nargs="+", type=Path, help="files with a tree per line")
    options.add_argument("--output", type=Path, required=True, help="folder for the checkpoint")
    options.add_argument("--epochs", type=int, default=14)
    options.add_argument("--seed", type=int, default=0)
    arguments = options.parse_args()

    lines = [line for path in arguments.treebanks for line in path.read_text("utf-8").splitlines()]
    trees = [tree for tree in map(penn.clean, lines) if tree and unary_chains(tree)]
    trees = [tree for tree in trees if tree.span.end <= 150]
    development = trees[::30]
    del trees[::30]
    print(f"{len(trees)} trees, {sum(tree.span.end for tree in trees)} words")
    trainer = train(trees, development, arguments.epochs, arguments.seed)

    arguments.output.mkdir(parents=True, exist_ok=True)
    torch.save(trainer.network.state_dict(), arguments.output / "weights.pt")
    labels = {"chains": trainer.chains, "tags": trainer.tags}
    (arguments.output / "labels.json").write_text(json.dumps(labels) + "\n")
    (arguments.output / "development.txt").write_text("\n".join(map(str, development)), "utf-8")


if __name__ == "__main__":
    main()
