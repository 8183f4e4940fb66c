"""Parsing many sentences with a study's parser: each only once, on all cores or on a cluster."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from itertools import tee
from pathlib import Path
from typing import Protocol

from ibc_build.io.cache import open_cache
from ibc_build.study.choices import ParserName
from ibc_build.study.languages import ENGLISH
from ibc_build.study.settings import Settings
from ibc_build.treebank.tokens import tokenize
from ibc_build.treebank.trees import Tree, flat, is_too_long, read_tokens, read_tree
from ibc_build.util.batches import batched
from ibc_build.util.cluster import map_batches
from ibc_build.util.errors import InputError
from ibc_build.util.progress import track

_BATCH_CHARACTERS = 10_000


class Engine(Protocol):
    """A parsing model. It is pickled for a cluster's workers, so it loads its weights lazily."""

    def fingerprint(self) -> str:
        """A cache key that changes whenever the model's trees might."""

    def parse(self, texts: Sequence[str], tokens: Sequence[Sequence[str]]) -> list[str]:
        """Each text's brackets, with exactly its tokens as the leaves."""


@dataclass(frozen=True)
class Parser:
    settings: Settings
    cache: Path | None = None
    choice: str | None = None
    """A parser's name, in place of that in the settings."""
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.name not in (names := list(ParserName)):
            raise InputError(f"there is no parser {self.name!r}. Choose {' or '.join(names)}.")

    @property
    def name(self) -> str:
        return str(self.choice or self.settings.parser.name)

    def trees(
        self, texts: Sequence[str], given: Sequence[str] = (), tokenized: bool = False
    ) -> list[Tree | None]:
        """Each text's tree, or None if it is empty or too long. A `given` tree replaces parsing."""
        given = given or [""] * len(texts)
        missing = [text for text, own in zip(texts, given, strict=True) if not own]
        # Parse everything first: building trees meanwhile would hold up the parsing threads.
        parsed = iter(list(self.brackets(missing, tokenized)) if missing else [])
        return [read_tree(tree) if (tree := own or next(parsed)) else None for own in given]

    def brackets(self, texts: Iterable[str], tokenized: bool = False) -> Iterator[str]:
        """Each text's brackets, or "" if it is empty or too long."""
        self.check_language()
        total = len(texts) if isinstance(texts, Sequence) else None
        return track(self._brackets(texts, tokenized), "Parsing", total)

    def _brackets(self, texts: Iterable[str], tokenized: bool) -> Iterator[str]:
        engine = self._engine()
        version = f"{metadata.version('ibc-build')} {engine.fingerprint()} {tokenized}"
        with open_cache(self.cache, "trees", str, version) as cache:
            batches = batched(texts, lambda text: len(text) + 10, _BATCH_CHARACTERS)
            ahead, behind = tee((batch, cache.get(batch)) for batch in batches)
            unknown = (
                [t for t in dict.fromkeys(batch) if t not in known] for batch, known in ahead
            )
            results = map_batches(partial(_parse, engine, tokenized), unknown, self.scheduler)
            for new, (batch, known) in zip(results, behind, strict=True):
                cache.add(new)
                yield from (new.get(text) or known.get(text, "") for text in batch)

    @property
    def suits_language(self) -> bool:
        is_english = self.settings.select.language == ENGLISH
        return is_english or self.name != ParserName.BUNDLED or bool(self.choice)

    def check_language(self) -> None:
        """Refuse to parse another language as English, unless this parser was asked for by name."""
        language = self.settings.select.language
        if not self.suits_language:
            raise InputError(
                f"select.language is {language!r}, but the bundled parser is for English. In "
                'study.toml, set tasks.path to "sentence" to ask about whole sentences without a '
                'parser, or parser.name to "stanza". Or give trees with select --tree-column, or '
                "insist with --parser bundled."
            )

    def _engine(self) -> Engine:
        if self.name == ParserName.STANZA:
            from ibc_build.parsing.stanza import Stanza

            return Stanza.of(self.settings)
        from ibc_build.parsing.bundled import Bundled

        return Bundled()


def unparsed_tree(text: str) -> Tree | None:
    """The tokens side by side under one root, or None if the text is empty or too long.

    >>> print(unparsed_tree("Sin impuestos."))
    (ROOT (X (X Sin) (X impuestos) (X .)))
    """
    words = [] if is_too_long(0, len(text)) else tokenize(text)
    return flat(words) if words and not is_too_long(len(words), 0) else None


def _parse(engine: Engine, tokenized: bool, texts: Sequence[str]) -> dict[str, str]:
    split = read_tokens if tokenized else tokenize
    every = ((text, split(text)) for text in texts if not is_too_long(0, len(text)))
    tokens = {text: words for text, words in every if words and not is_too_long(len(words), 0)}
    trees = engine.parse(list(tokens), list(tokens.values())) if tokens else []
    return dict(zip(tokens, trees, strict=True))
