"""How `train` and `evaluate` get their sentences' trees, and record what made them."""

from pathlib import Path

from ibc_build.evaluation.examples import is_selected
from ibc_build.evaluation.protocol import EvaluationRules, Labels
from ibc_build.io.tables import text_column
from ibc_build.models.origin import Parsing
from ibc_build.parsing.parser import Parser
from ibc_build.study.choices import ParserName
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output
from ibc_build.util.errors import InputError


def parser_for(study: Study, rules: EvaluationRules, choice: str | None) -> Parser:
    if choice and rules.labels != Labels.SIDE:
        raise InputError("--parser is for --labels side. A treebank has its trees already.")
    return Parser(study.settings, study.parses, choice)


def parsing_of(study: Study, source: Path, rules: EvaluationRules, parser: Parser) -> Parsing:
    """The language of the sentences in `source`, and what makes their trees."""
    language = study.settings.select.language
    if rules.labels != Labels.SIDE:
        return (
            Parsing.of_tasks(study.tasks, language)
            if source == study.treebank
            else Parsing(language=language)
        )
    own = study.settings.parser.model_copy(update={"name": ParserName(parser.name)})
    given = (
        set(text_column(read_output(source, ["id", "tree"]), "tree"))
        if is_selected(source)
        else {""}
    )
    parsers = [own if parsed else None for parsed in sorted({not tree for tree in given})]
    return Parsing(language=language, parsers=parsers)
