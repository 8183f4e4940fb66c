"""`init`: start a study from a template."""

import tomllib
from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError

from ibc_build.io.files import bundled, read_text
from ibc_build.study.choices import Template
from ibc_build.study.folder import Study
from ibc_build.study.languages import ENGLISH, language_code
from ibc_build.study.settings import Settings, explain
from ibc_build.util.errors import InputError, check_choice


def init(
    study: Study,
    *,
    template: str = Template.PAPER,
    sides: Sequence[str] | None = None,
    language: str = ENGLISH,
) -> None:
    """Write study.toml and gold.csv. `sides` replaces those of the template."""
    check_choice("template", template, Template)
    if study.toml.exists():
        problem = "this study exists already. Edit it, or choose another --study."
        raise InputError(problem, study.folder)
    values = _template(template, language_code(language))
    if sides is not None:
        values["scheme"]["sides"] = sides
    try:
        study.create(Settings.model_validate(values))
    except ValidationError as error:
        raise InputError(explain(error)) from None


def _template(name: str, language: str) -> dict[str, Any]:
    """A template's settings, with its codebook's text in the language, or else in English."""
    values = tomllib.loads(read_text(bundled("data", "templates.toml")))[name]
    texts = values.pop("in", {})
    own = texts.get(language, texts.get(ENGLISH, {}))
    scheme = values.get("scheme", {})
    for answer in scheme.get("answers", ()):
        answer |= own.pop(answer["name"])
    if language != ENGLISH:
        values["workers"] = {"countries": []}
    return dict(values, scheme=scheme | own, select={"language": language})
