"""The audit's findings, as tables."""

from collections.abc import Iterator, Sequence

from ibc_build.reporting.tables import Table, between
from ibc_build.study.figures import Figures

_SCORE = ["Speakers", "Accuracy", "95% interval", "Majority", "AUC"]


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
    return [
        _scores("Telling the sides apart", [*tests(findings["transfers"]), *pooled]),
        Table("Top words, with ⇄ on those that swap sides", ["Side", "In", "Words"], words, 3),
    ]


def further(findings: Figures) -> list[Table]:
    by_test = {"Telling the government from all opposition parties": findings["all_opposition"]}
    for name, transfers in findings["lexicon"].items():
        by_test[f"Telling the sides apart by the lexicon: {name}"] = transfers
    tables = [_scores(title, [*tests(transfers)]) for title, transfers in by_test.items()]
    tables.append(_variants(findings))
    if resemblance := findings["resemblance"]:
        low, high = resemblance["interval"]
        gap = resemblance["own_side"] - resemblance["same_status"]
        title = "Similarity across periods: to the same side, minus to the same status"
        row = [f"{gap:+.4f}", f"{low:+.4f} to {high:+.4f}"]
        tables.append(Table(title, ["Difference of mean cosines", "95% interval"], [row], 0))
    return tables


def model_test(audit: Figures) -> Table:
    periods = audit["model_test"]["periods"]
    rows = ([f"{government} period", *_score(score)] for government, score in periods.items())
    return Table(f"The trained model {audit['model']}", ["Tested on", *_SCORE], rows)


def _variants(findings: Figures) -> Table:
    rows = []
    for variant in findings["variants"]:
        config, scores = variant["recipe"], tests(variant["transfers"])
        flags = ("yes" if config[c] else "no" for c in ("stemmed", "common_words", "rare_words"))
        rows.append([config["weighting"], *flags, *(score["accuracy"] for *_, score in scores)])
    pairs = (f"{trained} → {tested}" for trained, tested, _ in tests(findings["transfers"]))
    header = ["Weighting", "Stemmed", "Common words", "Rare words", *pairs]
    return Table("Accuracy with each way to weight and filter words", header, rows, 4)


def _scores(title: str, scores: Sequence[tuple[str, str, Figures]]) -> Table:
    rows = ([trained, tested, *_score(score)] for trained, tested, score in scores)
    return Table(title, ["Trained on", "Tested on", *_SCORE], rows, 2)


def _score(score: Figures) -> list[object]:
    interval, auc = between(score["interval"]), f"{score['auc']:.2f}"
    return [score["speakers"], score["accuracy"], interval, score["baseline"], auc]
