"""Small made-up treebanks."""

import json

from ibc_build.treebank.sentence import Sentence
from ibc_build.treebank.trees import read_tree


def row(number, verb, noun, sentence, phrase, **more):
    """A sentence like "7 back the union", with a label for the whole and for its last two words."""
    tree = f"(ROOT (S (NP (CD {number})) (VP (VBP {verb}) (NP (DT the) (NN {noun})))))"
    labels = [{"start": 0, "end": 4, "label": sentence}, {"start": 2, "end": 4, "label": phrase}]
    return {"id": str(number), "tree": tree, "labels": labels, **more}


def plain_rows(count=40, **more):
    """The noun gives the side away."""
    cases = [("union", "left", "left"), ("market", "right", "right")]
    return [row(number, "back", *cases[number % 2], **more) for number in range(count)]


def saved(folder, rows, name="trees.jsonl"):
    (folder / name).write_text("\n".join(map(json.dumps, rows)))
    return folder / name


def sentence(words, label, author=""):
    tree = read_tree(f"(S {' '.join(f'(X {word})' for word in str(words).split())})")
    return Sentence(str(words), tree, {tree.span: label}, author)
