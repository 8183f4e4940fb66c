"""`select`: from a corpus to the sentences that are likely to show their author's side."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from ibc_build.corpus.folder import Omissions
from ibc_build.corpus.readers import (
    Columns,
    Corpus,
    files_of,
    kept_columns,
    read_documents,
    with_language,
)
from ibc_build.corpus.sides import Sides, settings_for
from ibc_build.io.files import AnyPath, digest, paths
from ibc_build.selection.candidates import Selection, find_candidates
from ibc_build.selection.choices import Filter
from ibc_build.selection.liwc import built_in_lexicon, read_lexicon
from ibc_build.study.folder import Study
from ibc_build.study.languages import ENGLISH, language_code
from ibc_build.study.outputs import write_parts
from ibc_build.study.settings import Settings
from ibc_build.tasks.table import check_same_sides, read_tasks
from ibc_build.treebank.columns import CANDIDATES, CONTEXT, METADATA, TREE, with_metadata
from ibc_build.util.errors import InputError, check_choice
from ibc_build.util.progress import contained


@contained()
def select(
    study: Study,
    corpus: Corpus,
    *,
    text_column: str = "text",
    side_column: str = "side",
    author_column: str | None = None,
    government_column: str | None = None,
    tree_column: str | None = None,
    document_column: str | None = None,
    date_column: str | None = None,
    keep: Sequence[str] = (),
    sides: Mapping[str, str] | None = None,
    governed: Sequence[str] = (),
    filter: str | None = None,
    lexicon: AnyPath | None = None,
    language: str | None = None,
    encoding: str = "utf-8",
    scheduler: str | None = None,
    seed: int = 0,
) -> Selection:
    """Write candidates.parquet. `sides` maps values in the corpus to sides: {"D": "liberal"}.

    With a `government_column`, or with terms such as `governed=["liberal=2018-06-02.."]`, the
    candidates are balanced over status as well as side. The paper's `filter` is the default, unless
    the study has no sides or asks for a scale.
    """
    sides = dict(sides or {})
    settings = study.settings if study.toml.exists() else settings_for(sides)
    is_about_sides = settings.scheme.sides and not settings.scheme.is_scale
    filter = filter or (
        Filter.PAPER if is_about_sides or government_column or governed else Filter.NONE
    )
    check_choice("filter", filter, Filter)
    Sides(sides, settings.scheme.sides).terms(governed)  # Refuse wrong flags before any reading.
    if not settings.scheme.sides and (side_column != "side" or government_column):
        raise InputError(
            "this study has no sides, so it cannot use a column of sides or of governments. "
            "Name them in scheme.sides, or carry the column along with --keep.",
            study.toml,
        )
    terms = read_lexicon(Path(lexicon)) if lexicon else None
    columns = Columns(
        text_column,
        side_column if settings.scheme.sides else None,
        author_column,
        government_column,
        tree=tree_column,
        document=document_column,
        date=date_column,
        keep=kept_columns([keep] if isinstance(keep, str) else keep),
    )
    omissions = Omissions()
    documents, stated = with_language(read_documents(corpus, columns, encoding, omissions))
    settings = _in_language(study, settings, language and language_code(language), stated)
    if not terms and settings.select.language == ENGLISH:
        terms = built_in_lexicon()
    candidates, selection = find_candidates(
        documents,
        sides,
        terms,
        settings,
        np.random.default_rng(seed),
        by_status=bool(government_column or governed),
        scheduler=scheduler,
        governed=governed,
        filter=Filter(filter),
    )
    selection = replace(selection, left_out=dict(omissions.documents), unread_files=omissions.files)
    study.create(settings)
    options = {"sides": sides, "governed": list(governed), "filter": filter, "encoding": encoding}
    provenance = study.provenance(
        ["scheme.sides", "select"],
        options={"columns": columns.record(), **options},
        seed=seed,
        sources=[(file.name, digest(file)) for file in files_of(corpus) + paths(lexicon or [])],
        stage="select",
        summary=asdict(selection),
    )
    schema = CANDIDATES.append(TREE) if tree_column else CANDIDATES
    context = CONTEXT if settings.tasks.context else ()
    schema = with_metadata(schema, dict.fromkeys([*METADATA, *context, *columns.keep]))
    with study.locked():
        parts = _agreeing_with(read_tasks(study.tasks), candidates)
        write_parts(study.candidates, (p.select(schema.names) for p in parts), schema, provenance)
    return selection


def _in_language(study: Study, settings: Settings, given: str | None, stated: str) -> Settings:
    """A new study takes the language that is `given`, or that the corpus has `stated`."""
    own = settings.select.language
    if not study.toml.exists():
        return settings.changed("select", language=given or stated or own)
    # English is the default, so it may never have been chosen.
    if (language := given or (stated if own == ENGLISH else own) or own) != own:
        raise InputError(
            f"the corpus is in {language!r}, but this study is in {own!r}. Set select.language, "
            f"or give --language {own} if the corpus is in that.",
            study.toml,
        )
    return settings


def _agreeing_with(tasks: pd.DataFrame, parts: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """The same parts, but an error at their end if their sides contradict the exported tasks."""
    tasks, shared = tasks[~tasks["gold"]], []
    for part in parts:
        if len(tasks):
            rows = part.select(["id", "side", "author"]).to_pandas()
            shared.append(rows[rows["id"].isin(tasks["id"]) | ~rows.duplicated(["side", "author"])])
        yield part
    if shared:
        check_same_sides(tasks, pd.concat(shared))
