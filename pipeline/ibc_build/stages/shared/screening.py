"""What `annotate --screen` found, for triage, the ranked draw and gold."""

from collections.abc import Mapping
from typing import NamedTuple

from ibc_build.platforms.language_models.store import read_sentence_answers
from ibc_build.study.folder import Study

SUREST = 0.95
"""No more than this is believed of a model, so one word that the researcher labels outweighs it."""


class ModelScreening(NamedTuple):
    model: str | None
    answers: Mapping[str, str]
    """By candidate's id."""
    sided: Mapping[str, float]
    """The probability of taking a side. Empty if the codebook has no answer for taking none."""


def read_screening(study: Study) -> ModelScreening:
    scheme, table = study.settings.scheme, read_sentence_answers(study.model_answers)
    table = table[table["answer"].isin(scheme.answers)]
    # As in triage, the centre of a scale is a position worth asking about.
    no_side, sided = set(scheme.no_side) - set(scheme.values), {}
    if no_side:
        for name, answer, shares in table[["id", "answer", "probabilities"]].to_numpy():
            none = sum((shares or {answer: 1}).get(each, 0) for each in sorted(no_side))
            sided[name] = min(max(1 - none, 1 - SUREST), SUREST)
    answers = dict(zip(table["id"], table["answer"], strict=True))
    return ModelScreening(next(iter(table["model"]), None), answers, sided)
