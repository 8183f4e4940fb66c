"""The models by name, and how a trained one is kept in a folder."""

import hashlib
import io
import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np

from ibc_build.core.errors import InputError
from ibc_build.core.files import read_bytes, replacing, write_text
from ibc_build.core.provenance import Provenance, read_provenance
from ibc_build.core.treebank import Sentence
from ibc_build.methods.models import bag_of_words, rnn
from ibc_build.methods.models.base import Fit, Model
from ibc_build.methods.models.training import Training


class Kind(NamedTuple):
    model: type[Model]
    fit: Callable[[Sequence[Sentence], list[str], Training, np.random.Generator], Fit]


KINDS = {
    "lr1": Kind(bag_of_words.BagOfWords, bag_of_words.fit),
    "rnn1": Kind(rnn.RecursiveNetwork, partial(rnn.fit, phrases=False)),
    "rnn2": Kind(rnn.RecursiveNetwork, partial(rnn.fit, phrases=True)),
}


def kind_of(name: str) -> Kind:
    if name not in KINDS:
        raise InputError(f"there is no model {name!r}. Choose one of {', '.join(KINDS)}.")
    return KINDS[name]


def save_model(folder: Path, name: str, model: Model, provenance: Provenance) -> None:
    """model.json names its arrays by their content, so replacing it swaps the model in one step."""
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **model.arrays())
    arrays = folder / f"arrays-{hashlib.sha256(buffer.getbuffer()).hexdigest()[:12]}.npz"
    with replacing(arrays) as partial_file:
        partial_file.write_bytes(buffer.getbuffer())
    record = {"model": name, "labels": model.labels, "arrays": arrays.name}
    record |= provenance.model_dump() | {"vocabulary": model.vocabulary}
    write_text(folder / "model.json", json.dumps(record, indent=1, ensure_ascii=False) + "\n")
    for earlier in set(folder.glob("arrays-*.npz")) - {arrays}:
        earlier.unlink()


def load_model(folder: Path) -> tuple[Model, Provenance]:
    provenance = read_provenance(folder / "model.json")
    try:
        record = json.loads(read_bytes(folder / "model.json"))
        kind, content = kind_of(record["model"]), read_bytes(folder / record["arrays"])
        arrays = dict(np.load(io.BytesIO(content), allow_pickle=False))
        return kind.model.from_arrays(record["labels"], record["vocabulary"], arrays), provenance
    except (KeyError, TypeError, ValueError, EOFError, BadZipFile) as error:
        raise InputError(f"this model is damaged ({error}). Train it again.", folder) from None
