"""The model that `audit --model` tests."""

from typing import NamedTuple

from ibc_build.io.files import AnyPath
from ibc_build.models.base import Model
from ibc_build.models.origin import Seen, read_origin, seen_by
from ibc_build.models.registry import load_model
from ibc_build.parsing.parser import Parser
from ibc_build.study.folder import Study
from ibc_build.study.settings import Settings
from ibc_build.util.errors import InputError


class AuditedModel(NamedTuple):
    model: Model
    seen: Seen | None
    parser: Parser
    """It parses as the model was trained, unless another was named."""
    simulated: bool


def load_audited(
    study: Study, model: AnyPath | None, settings: Settings, parser: str | None
) -> AuditedModel | None:
    """The model if one is named, checked before the slow work starts."""
    if not model:
        if parser:
            raise InputError("--parser is for --model. The rest of the audit parses nothing.")
        return None
    folder, sides = study.find_model(model), settings.scheme.sides
    fitted, made = load_model(folder)
    if not set(sides) <= set(fitted.labels):
        raise InputError(
            f"this model's labels are {' and '.join(fitted.labels)}, but the study's sides are "
            f"{' and '.join(sides)}. Choose a model of these sides.",
            folder,
        )
    chosen = Parser(read_origin(folder).parsing.applied_to(settings), study.parses, parser)
    chosen.check_language()
    homes = study, Study(folder.resolve().parent.parent)
    seen = seen_by(folder, [file for home in homes for file in (home.treebank, home.candidates)])
    return AuditedModel(fitted, seen, chosen, made.simulated)
