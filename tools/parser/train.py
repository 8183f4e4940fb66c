"""Train one of the recipes in network.py. data/parser/README.md has the commands."""

import argparse
import random
import time
from collections import Counter
from pathlib import Path

import penn
import torch
from conventions import restyle
from model import Model, tags_of, unary_chains
from network import RECIPES
from pruning import pruned

from ibc_build.io.files import read_lines
from ibc_build.treebank.trees import Tree, read_tree
from ibc_build.util.progress import track

RARE_CHAIN = 5
MOST_WORDS = 150
WARM_UP_STEPS = 120


def read_treebanks(files: list[Path]) -> tuple[list[Tree], list[Tree]]:
    """Trees to train on, and every thirtieth for development."""
    cleaned = (penn.clean(line) for file in files for line in read_lines(file))
    trees = [restyle(tree) for tree in cleaned if tree and unary_chains(tree)]
    trees = [tree for tree in trees if tree.span.end <= MOST_WORDS]
    return [tree for number, tree in enumerate(trees) if number % 30], trees[::30]


def untrained(role: str, trees: list[Tree]) -> Model:
    counts = Counter(chain for tree in trees for chain in unary_chains(tree).values())
    chains = sorted(chain for chain, count in counts.items() if count >= RARE_CHAIN)
    return Model(role, chains, sorted({tag for tree in trees for tag in tags_of(tree)}))


def train(model: Model, trees: list[Tree], development: list[Tree], rng: random.Random) -> None:
    network, sentences = model.network, [tree.words() for tree in trees]

    plan = [model.batches(sentences, rng) for _ in range(model.recipe.epochs)]
    steps = sum(map(len, plan))
    head = [weight for name, weight in network.named_parameters() if "encoder" not in name]
    groups = [
        {"params": network.encoder.parameters(), "lr": model.recipe.rate},
        {"params": head, "lr": 2e-3},
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / WARM_UP_STEPS, 1 - step / steps)
    )
    began = time.monotonic()
    for number, epoch in enumerate(plan, 1):
        network.train()
        for batch in track(epoch, f"Epoch {number}"):
            model.loss([trees[each] for each in batch], rng).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        parsed = model.parse([tree.words() for tree in development])
        score = penn.f1(zip(development, parsed, strict=True))
        print(f"epoch {number}: development F1 {score:.2f}, {time.monotonic() - began:.0f} s")


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("role", choices=RECIPES)
    options.add_argument("treebanks", nargs="+", type=Path, help="files with a tree per line")
    options.add_argument("--taught", type=Path, help="the trees that teach.py wrote")
    options.add_argument("--prune", type=Path, help="the larger checkpoint to start from")
    options.add_argument("--output", type=Path, required=True, help="folder for the checkpoint")
    options.add_argument("--seed", type=int, default=0)
    arguments = options.parse_args()

    trees, development = read_treebanks(arguments.treebanks)
    if arguments.taught:
        trees += [restyle(read_tree(line)) for line in read_lines(arguments.taught)]
    print(f"{len(trees)} trees, {sum(tree.span.end for tree in trees)} words")
    rng = random.Random(arguments.seed)
    torch.manual_seed(arguments.seed)
    if arguments.prune:
        model = pruned(Model.load(arguments.prune), arguments.role, trees, rng)
    else:
        model = untrained(arguments.role, trees)
    train(model, trees, development, rng)
    model.save(arguments.output)


if __name__ == "__main__":
    main()
