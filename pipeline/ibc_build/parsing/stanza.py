"""Stanza's constituency pipeline (Qi et al. 2020), for the best accuracy and other languages."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from threading import Lock
from typing import Any

from ibc_build.parsing.alignment import align
from ibc_build.study.settings import Settings
from ibc_build.treebank.tokens import locate, single_spaced
from ibc_build.treebank.trees import Tree, escape_brackets, read_tree
from ibc_build.util.errors import InputError

_in_use = Lock()


@dataclass(frozen=True)
class Stanza:
    language: str
    package: str
    folder: str
    categories: Mapping[str, str]

    @classmethod
    def of(cls, settings: Settings) -> Stanza:
        own = settings.parser
        return cls(
            own.language or settings.select.language, own.package, own.folder, own.categories
        )

    def fingerprint(self) -> str:
        try:
            version = metadata.version("stanza")
        except metadata.PackageNotFoundError:
            raise InputError(
                "this parser needs Stanza. In a clone: pip install '.[stanza]'"
            ) from None
        models = sorted(Path(self.folder).rglob("*.*")) if self.folder else []
        return f"{version} {self} {[(file.name, file.stat().st_mtime) for file in models]}"

    def parse(self, texts: Sequence[str], tokens: Sequence[Sequence[str]]) -> list[str]:
        """Stanza reads each text with its own tokeniser, which its parser was trained with."""
        # It reads a blank line as the end of a sentence, and may drop a control character.
        plain = [re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", re.sub(r"\s", " ", text)) for text in texts]
        plain = [text if text.strip() else "?" for text in plain]
        with _in_use:
            documents = _load(self.language, self.package, self.folder).bulk_process(plain)
        return [
            str(self._aligned(document.sentences[0], text, words))
            for document, text, words in zip(documents, texts, tokens, strict=True)
        ]

    def _aligned(self, sentence: Any, text: str, tokens: Sequence[str]) -> Tree:
        def brackets(node: Any) -> str:
            label = escape_brackets("_".join(str(node.label).split()))
            inside = "_" if node.is_preterminal() else "".join(map(brackets, node.children))
            return f"({self.categories.get(label, label)} {inside})"

        tree = read_tree(f"(ROOT {''.join(map(brackets, sentence.constituency.children))})")
        leaves = [(each.start_char, each.end_char) for each in sentence.tokens for _ in each.words]
        return align(tree, leaves, tokens, locate(tokens, text))


@cache
def _load(language: str, package: str, folder: str) -> Any:
    """Load Stanza's pipeline. If the user gives a folder, nothing is downloaded or updated."""
    try:
        import stanza

        pipeline = stanza.Pipeline(
            language,
            package=package,
            processors="tokenize,pos,constituency",
            tokenize_no_ssplit=True,
            logging_level="ERROR",
            model_dir=folder or None,
            download_method=None if folder else "reuse_resources",
        )
        if "constituency" in pipeline.processors:
            return pipeline
        cause = "it has no constituency parser"
    except Exception as error:  # Stanza, PyTorch and the download each have errors of their own.
        cause = single_spaced(str(error))[:300].rstrip(".") or type(error).__name__
    raise InputError(
        f"Stanza cannot load the package {package!r} for {language!r} from "
        f"{folder or 'its own models'}: {cause}. Check [parser] in study.toml, or download the "
        "models where there is a network and name their folder there."
    )
