"""The audit's findings, as tables."""

from collections.abc import Iterator, Sequence

from ibc_build.reporting.tables import Table, between
from ibc_build.study.figures import Figures

_SCORE = ["Speakers", "Accuracy", "95% interval", "Majority", "AUC"]
_SCORE_NOTE = (
    "Accuracy is the share of the tested speakers whose side was predicted correctly. Majority is "
    "what always guessing the larger side would score. AUC is the chance that two speakers from "
    "opposite sides are ranked correctly: 0.5 is a coin toss, and below that the sides are swapped."
)
_LEXICON_FEATURES = {
    "all categories": "all its categories",
    "posemo and negemo": "positive and negative emotion words (posemo and negemo)",
    "posemo minus negemo": "positive less negative emotion words",
}


def tests(transfers: Sequence[Figures]) -> Iterator[tuple[str, str, Figures]]:
    """The period trained on, the period tested on, and the score."""
    for transfer in transfers:
        for test, period in ("within", "the same"), ("across", "the other"):
            if transfer[test]:
                yield f"{transfer['government']} period", period, transfer[test]


def headline(findings: Figures) -> list[Table]:
    """The main tables: accuracy across the change of government, and each side's top words."""
    pooled = [
        (f"both, speakers {group}", "the same", score)
        for group, score in findings["pooled"].items()
    ]
    words = []
    for top in findings["top_words"]:
        status = "government" if top["side"] == top["government"] else "opposition"
        marked = (f"{word} ⇄" if word in top["swapped"] else word for word in top["words"])
        words.append([top["side"], status, ", ".join(marked)])
    swapped = "A word with ⇄ changes sides with the government, so it marks a role and no belief."
    return [
        _scores("Telling the sides apart", [*tests(findings["transfers"]), *pooled], _SCORE_NOTE),
        Table("The words that mark each side", ["Side", "In", "Words"], words, 3, swapped),
    ]


def further(findings: Figures) -> list[Table]:
    by_test = {"Telling the government from all opposition parties": findings["all_opposition"]}
    for name, transfers in findings["lexicon"].items():
        features = _LEXICON_FEATURES.get(name, name)
        by_test[f"Telling the sides apart by a word list: {features}"] = transfers
    tables = [_scores(title, [*tests(transfers)]) for title, transfers in by_test.items()]
    tables[0].note = _SCORE_NOTE
    tables.append(_variants(findings))
    if resemblance := findings["resemblance"]:
        low, high = resemblance["interval"]
        gap = resemblance["own_side"] - resemblance["same_status"]
        row = [f"{gap:+.4f}", f"{low:+.4f} to {high:+.4f}"]
        note = (
            "Speakers are compared with those of the other period, by the cosine similarity of "
            "their words. Above 0, they sound more like their own side. Below 0, they sound more "
            "like those who shared their role, in government or in opposition."
        )
        header = ["Own side less same role", "95% interval"]
        tables.append(Table("Whom speakers sound like", header, [row], 0, note))
    return tables


def model_test(audit: Figures) -> Table:
    periods = audit["model_test"]["periods"]
    rows = ([f"{government} period", *_score(score)] for government, score in periods.items())
    return Table(
        f"The trained model {audit['model']}", ["Tested on", *_SCORE], rows, 1, _SCORE_NOTE
    )


def _variants(findings: Figures) -> Table:
    rows = []
    for variant in findings["variants"]:
        config, scores = variant["recipe"], tests(variant["transfers"])
        flags = ("yes" if config[c] else "no" for c in ("stemmed", "common_words", "rare_words"))
        rows.append([config["weighting"], *flags, *(score["accuracy"] for *_, score in scores)])
    pairs = (f"{trained} → {tested}" for trained, tested, _ in tests(findings["transfers"]))
    header = ["Weighting", "Stemmed", "Common words", "Rare words", *pairs]
    note = (
        "The same test, to show whether the result depends on how words are counted. Weighting is "
        "how a word's count is scaled, stemming cuts off endings, and the next two columns say "
        "whether the commonest and the rarest words are kept. An arrow leads from the period "
        "trained on to the period tested on."
    )
    return Table("Accuracy with each way to weight and filter words", header, rows, 4, note)


def _scores(title: str, scores: Sequence[tuple[str, str, Figures]], note: str = "") -> Table:
    rows = ([trained, tested, *_score(score)] for trained, tested, score in scores)
    return Table(title, ["Trained on", "Tested on", *_SCORE], rows, 2, note)


def _score(score: Figures) -> list[object]:
    interval, auc = between(score["interval"]), f"{score['auc']:.2f}"
    return [score["speakers"], score["accuracy"], interval, score["baseline"], auc]
