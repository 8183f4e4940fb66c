"""`audit`: do a corpus's words follow side, or only government and opposition?"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ibc_build.confound.experiments import Findings, run_experiments
from ibc_build.confound.speakers import SPEAKER, Documents
from ibc_build.confound.trained import ModelTest, across_periods
from ibc_build.confound.verdict import judge
from ibc_build.corpus.folder import Omissions
from ibc_build.corpus.government import with_terms
from ibc_build.corpus.readers import Columns, Corpus, files_of, read_documents, with_language
from ibc_build.corpus.repair import repair
from ibc_build.corpus.sample import even_sample
from ibc_build.corpus.sides import ANOTHER, Sides, flag, listed, settings_for
from ibc_build.io.files import AnyPath, digest, paths, write_text
from ibc_build.selection.lexicon import Lexicon
from ibc_build.selection.liwc import built_in_lexicon, read_lexicon
from ibc_build.stages.shared.audited_model import load_audited
from ibc_build.study.folder import Study
from ibc_build.study.languages import ENGLISH, language_code
from ibc_build.study.settings import Settings
from ibc_build.util.errors import InputError

LARGEST_SECTIONS = 3
MAX_CHARACTERS = 40_000_000
"""The most text that is held in memory. A larger corpus is sampled."""


@dataclass(frozen=True)
class Audit:
    verdict: str
    explanation: str
    advice: str
    sides: tuple[str, str]
    corpus: Findings
    """The findings on the whole corpus. Only these decide the verdict."""
    sections: dict[str, Findings]
    min_words: int
    notes: list[str]
    """What was left out, and why."""
    model: str | None = None
    model_test: ModelTest | None = None
    simulated: bool = False
    """Whether the model learnt from simulated workers."""


def audit(
    study: Study,
    corpus: Corpus,
    *,
    government_column: str | None = None,
    text_column: str = "text",
    side_column: str = "side",
    author_column: str | None = None,
    section_column: str | None = None,
    date_column: str | None = None,
    sides: Mapping[str, str] | None = None,
    compare: Sequence[str] = (),
    governed: Sequence[str] = (),
    sections: Mapping[str, str] | None = None,
    lexicon: AnyPath | None = None,
    language: str | None = None,
    min_words: int | None = None,
    model: AnyPath | None = None,
    parser: str | None = None,
    encoding: str = "utf-8",
    seed: int = 0,
) -> Audit:
    """Write audit.json. `sides` and `sections` map values in the corpus to names.

    `compare` names the two sides to test, in a study that has more or none.
    """
    sides = sides or {}
    settings = study.settings if study.toml.exists() else settings_for(sides)
    if not (study.toml.exists() or sides) and compare:
        settings = settings.with_sides(compare)
    pair, names = _compared(compare, sides, settings)
    language = language and language_code(language)
    in_government = Sides(sides, names).terms(governed)
    if sections and not section_column:
        raise InputError("--section needs the column that it is about. Add --section-column.")
    terms = read_lexicon(Path(lexicon)) if lexicon else None
    trained = load_audited(study, model, settings.changed("scheme", sides=pair), parser)
    columns = Columns(
        text_column,
        side_column,
        author_column or "author",
        government_column,
        section_column,
        date=date_column,
    )
    omissions = Omissions()
    batches, stated = with_language(read_documents(corpus, columns, encoding, omissions))
    if settings.select.language == ENGLISH:  # The default, which may never have been chosen
        language = language or stated
    settings = settings.changed("select", language=language or settings.select.language)
    if not terms and settings.select.language == ENGLISH:
        terms = built_in_lexicon()
    dated = (with_terms(batch, in_government) for batch in batches)
    documents, unsampled = even_sample(dated, SPEAKER, MAX_CHARACTERS)
    if unsampled:
        omissions.documents["by those who spoke most, to fit in memory"] = unsampled
    documents["text"] = [repair(t, settings.select.language, Counter()) for t in documents["text"]]

    rng = np.random.default_rng(seed)
    speeches, notes = prepare(documents, sides, sections or {}, names)
    notes += omissions.notes()
    result = audit_speeches(speeches, terms, settings.changed("scheme", sides=pair), min_words, rng)
    result = replace(result, notes=notes + result.notes)
    if trained:
        tested = across_periods(trained.model, trained.seen, speeches, trained.parser, rng)
        name = Path(model or "").name
        result = replace(result, model=name, model_test=tested, simulated=trained.simulated)

    study.create(settings)
    provenance = study.provenance(
        ["scheme.sides", *([] if language else ["select.language"])],
        options={
            "columns": columns.record(),
            "governed": list(governed),
            "sides": sides,
            "sections": sections,
            "language": settings.select.language,
            "encoding": encoding,
        },
        seed=seed,
        sources=[(file.name, digest(file)) for file in files_of(corpus) + paths(lexicon or [])],
        simulated=result.simulated,
        stage="audit",
        summary=asdict(result),
    )
    with study.locked():
        write_text(study.audit, provenance.model_dump_json(indent=1) + "\n")
    return result


def _compared(
    compare: Sequence[str], flags: Mapping[str, str], settings: Settings
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The two sides to test, and all the sides with those two first."""
    flagged = tuple(dict.fromkeys(side.strip().lower() for side in flags.values()))
    known = settings.scheme.sides or flagged
    pair = tuple(side.strip().lower() for side in compare) or (
        known if len(known) == 2 else flagged
    )
    if len(pair) != 2 or pair[0] == pair[1]:
        example = " ".join(known[:2]) if len(known) > 1 else "SIDE SIDE"
        raise InputError(f"the audit tests two sides. Name them, as in --compare {example}.")
    if known and (strangers := [side for side in pair if side not in known]):
        raise InputError(f"{strangers[0]!r} is not a side. Compare two of {listed(known)}.")
    return pair, tuple(dict.fromkeys((*pair, *known)))


def prepare(
    documents: pd.DataFrame,
    sides: Mapping[str, str],
    sections: Mapping[str, str],
    names: Sequence[str],
) -> tuple[pd.DataFrame, list[str]]:
    """The speeches with a known author and government, and notes on those left out.

    The first two of `names` are compared. Speakers of the others count as those of no side do.
    """
    known = Sides(sides, names)
    placed = known.place(documents)
    known.check(needed=(pair := names[:2]))
    # The status of a speaker in opposition may not say who governed. Others' on that day do.
    ruling = placed[(placed["date"] != "") & placed["government"].isin(pair)].groupby("date")
    rulers = ruling["government"].nunique()
    of_day = documents["date"].map(ruling["government"].first()[rulers == 1])
    opposes = documents["government"].str.casefold().eq("opposition")
    by_day = opposes & (placed["side"].isna() | placed["government"].eq(ANOTHER))
    government = placed["government"].mask(by_day, of_day)
    together = documents["date"].map(rulers).eq(2) & (len(names) > 2)
    of_others = together | (placed["government"].notna() & ~government.isin(pair))
    placed["government"] = government.mask(of_others)
    notes = [
        f"Left out {count:,} documents from the time of {value!r:.60}, which is on neither side. "
        f"If it is on one, add {flag(value)}."
        for value, count in list(known.unplaced("government").items())[:5]
        if value
    ]
    if count := of_others.sum():
        notes.append(
            f"Left out {count:,} documents from times when neither or both of {listed(pair)} "
            "governed, or whose date does not say who did."
        )
    empty = documents[SPEAKER] == ""
    notes += [f"Left out {n:,} documents with no {name}." for name, n in empty.sum().items() if n]
    speeches = placed.assign(
        side=placed["side"].where(placed["side"].isin(pair), ""),
        author=documents["author"].str.casefold(),
        section=_name_sections(documents["section"], sections) if "section" in documents else "",
    )[~empty.any(axis=1).to_numpy()].dropna(subset="government")
    if speeches.empty:
        raise InputError("no document has an author, a side and a government. Check the columns.")
    return speeches, notes


def audit_speeches(
    speeches: pd.DataFrame,
    lexicon: Lexicon | None,
    settings: Settings,
    min_words: int | None,
    rng: np.random.Generator,
) -> Audit:
    """Every experiment, on the whole corpus and on each section."""
    first, second = settings.scheme.sides
    sides, language = (first, second), settings.language
    documents = Documents.of(speeches, lexicon, language)
    everyone = documents.by_speaker()
    least = min_words or everyone.usual_min_words()

    def findings(speakers: Documents) -> Findings:
        talkative = speakers.subset(speakers.lengths >= least)
        return run_experiments(talkative.sample(rng), sides, language, rng)

    whole, section = findings(everyone), speeches["section"]
    by_section = {
        name: findings(documents.subset((section == name).to_numpy()).by_speaker())
        for name in sorted(set(section) - {""})
    }
    notes = []
    if quiet := (everyone.lengths < least).sum():
        notes.append(f"Left out {quiet:,} speakers with fewer than {least:,} words in a period.")
    if whole.variants and not any(variant.recipe.stemmed for variant in whole.variants):
        notes.append(f"There is no stemmer for {language!r}, so words were only tried whole.")
    if not lexicon:
        notes.append("The built-in lexicon is English. For lexicon features, give a --lexicon.")
    verdict = judge(whole)
    return Audit(
        verdict.name, verdict.explanation, verdict.advice, sides, whole, by_section, least, notes
    )


def _name_sections(values: "pd.Series[str]", flags: Mapping[str, str]) -> "pd.Series[str]":
    """Each document's section: as `--section` names it, or else one of the commonest values."""
    values = values.str.casefold()
    found = values[values != ""].value_counts().index
    names = {value.strip().casefold(): name.strip() for value, name in flags.items()}
    if absent := sorted(set(names) - set(found)):
        some = ", ".join(f"{value!r:.40}" for value in found[:20]) or "none"
        raise InputError(f"no document is in the section {absent[0]!r}. Use one of: {some}.")
    return values.map(names or {value: value for value in found[:LARGEST_SECTIONS]}).fillna("")
