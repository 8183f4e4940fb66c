"""How `train` and `evaluate` get their sentences' trees, and record what made them."""

from collections.abc import Iterable
from pathlib import Path

from ibc_build.evaluation.examples import is_unparsed
from ibc_build.evaluation.protocol import EvaluationRules, Labels
from ibc_build.evaluation.tables import is_selected
from ibc_build.io.tables import text_column
from ibc_build.models.origin import Parsing
from ibc_build.models.registry import spec_of
from ibc_build.parsing.parser import Parser
from ibc_build.study.choices import ParserName
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output
from ibc_build.util.errors import InputError


def parser_for(
    study: Study, source: Path, rules: EvaluationRules, models: Iterable[str], choice: str | None
) -> Parser | None:
    """The parser for sentences that lack trees, or None if they can do without."""
    parser, by_side = Parser(study.settings, study.parses, choice), rules.labels == Labels.SIDE
    if choice and not by_side and not is_unparsed(source):
        raise InputError("--parser is for text without trees. This treebank has its own already.")
    is_needed = choice or any(spec_of(name).needs_trees for name in models)
    return parser if is_needed or (by_side and parser.suits_language) else None


def parsing_of(
    study: Study, source: Path, rules: EvaluationRules, parser: Parser | None
) -> Parsing:
    """The language of the sentences in `source`, and what makes their trees."""
    language = study.settings.select.language
    if rules.labels != Labels.SIDE and not is_unparsed(source):
        return (
            Parsing.of_tasks(study.tasks, language)
            if source == study.treebank
            else Parsing(language=language)
        )
    own = parser and study.settings.parser.model_copy(update={"name": ParserName(parser.name)})
    given = (
        set(text_column(read_output(source, ["id", "tree"]), "tree"))
        if is_selected(source)
        else {""}
    )
    parsers = [None] * any(given) + ([own] if own and "" in given else [])
    return Parsing(language=language, parsers=parsers)
