"""`audit`: do a corpus's words follow side, or only government and opposition?"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from ibc_build.confound.experiments import Findings, run_experiments
from ibc_build.confound.speakers import Documents
from ibc_build.confound.speeches import SpooledCorpus, prepare
from ibc_build.confound.trained import ModelTest, across_periods
from ibc_build.confound.verdict import judge
from ibc_build.corpus.folder import Omissions
from ibc_build.corpus.government import with_terms
from ibc_build.corpus.readers import Columns, Corpus, files_of, read_documents, with_language
from ibc_build.corpus.sides import Sides, listed, settings_for
from ibc_build.io.files import AnyPath, digest, paths, write_text
from ibc_build.selection.liwc import built_in_lexicon, read_lexicon
from ibc_build.stages.shared.audited_model import load_audited
from ibc_build.study.folder import Study
from ibc_build.study.languages import ENGLISH, language_code
from ibc_build.study.settings import Settings
from ibc_build.util.errors import InputError
from ibc_build.util.progress import track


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
    spooled = SpooledCorpus((with_terms(b, in_government) for b in batches), settings.language)

    rng = np.random.default_rng(seed)
    speeches, notes = prepare(spooled.table, sides, sections or {}, names)
    notes += omissions.notes()
    texts = track(spooled.texts(speeches.index), "Counting words", len(speeches), weight=len)
    documents = Documents.of(speeches, texts, terms, settings.language)
    pa.default_memory_pool().release_unused()  # What the texts took
    result = _audit_documents(documents, (pair[0], pair[1]), settings.language, min_words, rng)
    result = replace(result, notes=notes + result.notes)
    if trained:
        tested = across_periods(trained.model, trained.seen, speeches, spooled, trained.parser, rng)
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


def _audit_documents(
    documents: Documents,
    sides: tuple[str, str],
    language: str,
    min_words: int | None,
    rng: np.random.Generator,
) -> Audit:
    """Every experiment, on the whole corpus and on each section."""
    everyone = documents.by_speaker()
    least = min_words or everyone.usual_min_words()

    def findings(speakers: Documents) -> Findings:
        talkative = speakers.subset(speakers.lengths >= least)
        with threadpool_limits(1):  # The matrices are too small to gain from threads.
            return run_experiments(talkative.sample(rng), sides, language, rng)

    whole, section = findings(everyone), documents.table["section"]
    by_section = {
        name: findings(documents.subset((section == name).to_numpy()).by_speaker())
        for name in sorted(set(section) - {""})
    }
    notes = []
    if quiet := (everyone.lengths < least).sum():
        notes.append(f"Left out {quiet:,} speakers with fewer than {least:,} words in a period.")
    if whole.variants and not any(variant.recipe.stemmed for variant in whole.variants):
        notes.append(f"There is no stemmer for {language!r}, so words were only tried whole.")
    if documents.categories.columns.empty:
        notes.append("The built-in lexicon is English. For lexicon features, give a --lexicon.")
    verdict = judge(whole)
    return Audit(
        verdict.name, verdict.explanation, verdict.advice, sides, whole, by_section, least, notes
    )
