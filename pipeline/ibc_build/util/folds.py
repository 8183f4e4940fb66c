"""Splitting data into folds that keep each author whole and each label evenly spread.

scikit-learn's StratifiedGroupKFold has the same aim, but is many times slower when each sentence
is its own group, and cannot make folds of unequal size.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ibc_build.util.arrays import Floats, Integers


def assign_folds(sizes: Floats | Integers, shares: Sequence[float]) -> Integers:
    """Put each group in turn into the fold that it would leave least full, and return its fold.

    `sizes` is [group, label], and `shares` has each fold's relative size. The last groups go to
    any folds that are still empty.

    >>> assign_folds(np.array([[50], [40], [30], [5]]), [0.8, 0.1, 0.1]).tolist()
    [0, 0, 1, 2]
    """
    folds, filled = np.empty(len(sizes), np.intp), np.zeros((len(shares), sizes.shape[1]))
    empty, is_uneven = set(range(len(shares))), len(set(shares)) > 1
    for group, size in enumerate(sizes):
        fullness = (filled + size) @ size / shares if is_uneven else filled @ size
        is_needed = len(empty) >= len(sizes) - group
        fold = min(sorted(empty), key=fullness.item) if is_needed else int(fullness.argmin())
        folds[group] = fold
        filled[fold] += size
        empty.discard(fold)
    return folds


def stratified_folds(counts: Integers, folds: int, rng: np.random.Generator) -> Integers:
    """Each group's fold, given its count of each label. The largest groups are placed first."""
    order = rng.permutation(len(counts))
    order = order[np.argsort(-counts[order].sum(axis=1), kind="stable")]
    assigned = assign_folds(counts[order] / counts.sum(axis=0), [1] * folds)
    unshuffled: Integers = assigned[np.argsort(order)]
    return unshuffled


def folds_by_author(
    authors: Sequence[str], labels: Sequence[str], most: int, rng: np.random.Generator
) -> tuple[list[Integers], bool]:
    """The positions in each of up to `most` folds, and whether all authors are known and apart.

    Every fold has every label, so few authors give fewer folds. If that leaves under two, authors
    are ignored. There are no folds if a label occurs only once.
    """
    for groups, by_author in groupings(authors):
        counts = label_counts(groups, labels)
        for count in range(min(most, (counts > 0).sum(axis=0).min()), 1, -1):
            fold = stratified_folds(counts, count, rng)
            if all(counts[fold == each].any(axis=0).all() for each in range(count)):
                return [np.flatnonzero(fold[groups] == each) for each in range(count)], by_author
    return [], False


def groupings(authors: Sequence[str]) -> Iterator[tuple[Integers, bool]]:
    """The groups to try: authors, then single items. The flag says if all authors stay apart."""
    if any(authors):
        yield author_groups(authors), all(authors)
    yield np.arange(len(authors)), False


def author_groups(authors: Sequence[str]) -> Integers:
    """A number for each author. A sentence without one is a group of its own.

    >>> author_groups(["Lee", "", "LEE", ""]).tolist()
    [0, 1, 0, 2]
    """
    keys = [author.casefold() or alone for alone, author in enumerate(authors)]
    return pd.factorize(np.array(keys, dtype=object))[0]


def label_counts(groups: Integers, labels: Sequence[str]) -> Integers:
    """[group, label]: how many of the group's items have the label."""
    names, columns = np.unique(labels, return_inverse=True)
    counts = np.zeros((groups.max() + 1, len(names)), np.intp)
    np.add.at(counts, (groups, columns), 1)
    return counts
