"""What a saved model remembers of the text that it learnt from, wherever its folder is moved."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from pydantic import BaseModel

from ibc_build.io.files import digest
from ibc_build.io.tables import text_column
from ibc_build.study.batches import read_batches
from ibc_build.study.languages import ENGLISH, language_code
from ibc_build.study.outputs import read_output
from ibc_build.study.provenance import read_provenance
from ibc_build.study.settings import ParserSettings, Settings
from ibc_build.treebank.sentence import Sentence
from ibc_build.treebank.tokens import content_id, sentence_id
from ibc_build.util.errors import InputError


class Parsing(BaseModel):
    """The language of some sentences, and what made their trees."""

    language: str = ""
    parsers: list[ParserSettings | None] = [None]
    """None stands for trees that came from elsewhere. Unparsed sentences have no entry."""

    @classmethod
    def of_tasks(cls, tasks: Path, language: str) -> Parsing:
        """From the records of the batches. `language` is for those that did not record one."""
        parsers: list[ParserSettings | None] = []
        for batch in read_batches(tasks):
            language = language_code(batch.settings.get("select.language", language))
            if batch.parser == "none":
                continue
            own = {
                name.removeprefix("parser."): value
                for name, value in batch.settings.items()
                if name.startswith("parser.")
            }
            used = own | {"name": batch.parser}
            parser = None if batch.parser == "corpus" else ParserSettings.model_validate(used)
            parsers += [] if parser in parsers else [parser]
        return cls(language=language, parsers=parsers or [None])

    @property
    def names(self) -> list[str]:
        return [str(parser.name) if parser else "given" for parser in self.parsers] or ["none"]

    def applied_to(self, settings: Settings) -> Settings:
        """`settings`, changed to parse new text in the same way, as far as that is known."""
        if self.language not in ("", ENGLISH):
            settings = settings.changed("select", language=self.language)
        if len(used := [parser for parser in self.parsers if parser]) != 1:
            return settings
        # Where a parser's files lie is a fact about this machine, so today's setting comes first.
        folder = settings.parser.folder or used[0].folder
        return settings.changed("parser", **dict(used[0]) | {"folder": folder})


class Seen(BaseModel):
    """Hashes of the training sentences and of their authors."""

    sentences: list[str]
    authors: list[str] | None
    """None unless every sentence's author is known."""

    @classmethod
    def of(cls, ids: Iterable[str], authors: Collection[str]) -> Seen:
        hashed = sorted(set(map(author_id, authors))) if all(authors) else None
        return cls(sentences=sorted(set(ids)), authors=hashed)

    @classmethod
    def in_training(cls, sentences: Sequence[Sentence]) -> Seen:
        ids = (sentence_id("".join(sentence.tree.words())) for sentence in sentences)
        return cls.of(ids, [sentence.author for sentence in sentences])


class Origin(BaseModel):
    """A model of format 1 to 3 has none of this."""

    parsing: Parsing = Parsing()
    seen: Seen | None = None
    files: dict[str, str] = {}
    """Where its `treebank` and any `vectors` were, relative to the model's folder."""


def author_id(author: str) -> str:
    return content_id(author.strip().casefold())


def read_origin(folder: Path) -> Origin:
    try:
        return Origin.model_validate_json((folder / "model.json").read_bytes())
    except ValueError:
        problem = "this model's record of its training is damaged. Train it again."
        raise InputError(problem, folder) from None


def seen_by(folder: Path, files: Iterable[Path]) -> Seen | None:
    """What a model was trained on. For one that does not say, it is all of the file that the model
    was trained from, if that very file is among these studies' `files`."""
    if seen := read_origin(folder).seen:
        return seen
    inputs = read_provenance(folder / "model.json").inputs
    for file in files:
        if file.name in inputs and file.exists() and digest(file) == inputs[file.name]:
            table = read_output(file, ["id", "author"])
            return Seen.of(table["id"], text_column(table, "author").tolist())
    return None
