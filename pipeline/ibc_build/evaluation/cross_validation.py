"""Training and testing a model on each fold, several folds at a time."""

from collections.abc import Sequence
from functools import cache, partial
from multiprocessing.pool import ThreadPool
from threading import Semaphore

import numpy as np
import pandas as pd

from ibc_build.evaluation.accuracy import predictions
from ibc_build.evaluation.splitting import Split
from ibc_build.models.registry import Trainer
from ibc_build.util.blas import one_blas_thread
from ibc_build.util.cluster import map_batches
from ibc_build.util.progress import track


def cross_validate(
    trainer: Trainer, splits: Sequence[Split], labels: list[str], seed: int, scheduler: str | None
) -> pd.DataFrame:
    """The `PREDICTIONS` for all held-out sentences. They do not depend on where the folds run."""
    work, folds = partial(_test_fold, trainer, splits, labels, seed), range(1, len(splits) + 1)
    # Unlike an executor, this pool lets Ctrl-C end the command without waiting for a fold.
    with ThreadPool(trainer.fits_at_once) as pool:
        tables = map_batches(work, folds, scheduler) if scheduler else pool.imap(work, folds)
        tables = track(tables, f"Folds of {trainer.name}", len(splits))
        return pd.concat(tables, ignore_index=True).assign(model=trainer.name)


def _test_fold(
    trainer: Trainer, splits: Sequence[Split], labels: list[str], seed: int, fold: int
) -> pd.DataFrame:
    split = splits[fold - 1]
    with _turns(trainer.fits_at_once), one_blas_thread():
        model = trainer.fit(split.training, labels, np.random.default_rng([seed, fold])).model
        return predictions(model, split).assign(fold=fold)


@cache
def _turns(at_once: int) -> Semaphore:
    """A Dask worker would otherwise run as many folds as it has threads."""
    return Semaphore(at_once)
