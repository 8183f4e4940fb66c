"""The audit's findings, as tables."""

from collections.abc import Iterator, Sequence

from ibc_build.reporting.tables import Table, between, table
from ibc_build.study.figures import Figures

_SCORE = ["Speakers", "Accuracy", "95% interval", "Majority", "AUC"]


def tests(transfers: Sequence[Figures]) -> Iterator[tuple[str, str, Figures]]:
    """The period trained on, the period tested on, and the score."""
    for transfer in transfers:
        for test, period in ("within", "the same"), ("across", "the other"):
            if transfer[test]:
                yield f"{transfer['government']} period", period, transfer[test]


def headline(findings: Figures) -> list[Table]:
    """Whether the classifier survives the change, and the words that it goes by."""
    pooled = [
        (f"both, speakers {group}", "the same", score)
        for group, score in findings["pooled"].items()
    ]
    words = (
        [
            top["side"],
            "government" if top["side"] == top["government"] else "opposition",
            ", ".join(f"{word} ⇄" if word in top["swapped"] else word for word in top["words"]),
        ]
        for top in findings["top_words"]
    )
    return [
        _scores("Telling the sides apart", [*tests(findings["transfers"]), *pooled]),
        table("Top words, with ⇄ on those that swap sides", ["Side", "In", "Words"], words, 3),
    ]


def further(findings: Figures) -> list[Table]:
    tables = [
        _scores(
            "Telling the government from all opposition parties",
            [*tests(findings["all_opposition"])],
        ),
        *(
            _scores(f"Telling the sides apart by the lexicon: {name}", [*tests(transfers)])
            for name, transfers in findings["lexicon"].items()
        ),
        _variants(findings),
    ]
    if likeness := findings["resemblance"]:
        low, high = likeness["interval"]
        gap = likeness["own_side"] - likeness["same_status"]
        title = "Likeness to one's own side in the other period, less that to one's own status"
        row = [f"{gap:+.4f}", f"{low:+.4f} to {high:+.4f}"]
        tables.append(table(title, ["Difference of mean cosines", "95% interval"], [row], 0))
    return tables


def model_test(audit: Figures) -> Table:
    periods = audit["model_test"]["periods"]
    rows = ([f"{government} period", *_score(score)] for government, score in periods.items())
    return table(f"The trained model {audit['model']}", ["Tested on", *_SCORE], rows)


def _variants(findings: Figures) -> Table:
    rows = (
        [
            variant["recipe"]["weighting"],
            *(
                "yes" if variant["recipe"][choice] else "no"
                for choice in ("stemmed", "common_words", "rare_words")
            ),
            *(score["accuracy"] for *_, score in tests(variant["transfers"])),
        ]
        for variant in findings["variants"]
    )
    pairs = (f"{trained} → {tested}" for trained, tested, _ in tests(findings["transfers"]))
    header = ["Weighting", "Stemmed", "Common words", "Rare words", *pairs]
    return table("Accuracy with each way to weight and filter words", header, rows, 4)


def _scores(title: str, scores: Sequence[tuple[str, str, Figures]]) -> Table:
    rows = ([trained, tested, *_score(score)] for trained, tested, score in scores)
    return table(title, ["Trained on", "Tested on", *_SCORE], rows, 2)


def _score(score: Figures) -> list[object]:
    interval, auc = between(score["interval"]), f"{score['auc']:.2f}"
    return [score["speakers"], score["accuracy"], interval, score["baseline"], auc]
