import pytest
from support import ROOT, configure, made_up_corpus

import ibc_build as ibc
from ibc_build.study.costs import Cost, Steps, cost
from ibc_build.study.settings import Settings, read_settings


def test_a_cost_worked_by_hand():
    # 120 judgments of 5 steps, 30 of hidden gold of 2, and three workers with 25 pages of quiz:
    # 735 pages of 4 s and 270 s of reading, or 10.70. Over 174 rows that is 0.31 a page of five.
    settings = Settings().changed("serve", fee=0.2)
    assert cost(40, Steps(5, 2), settings) == Cost(7.44, 3.35, 2.16, 12.95, per_task=0.062)


def test_an_older_studys_price_is_only_the_least_that_is_paid():
    settings = read_settings(ROOT / "tests/saved/format-3/study.toml")
    short, long = (cost(1000, Steps(steps, 3), settings) for steps in (1, 7))
    assert (short.per_task, long.total > 2.5 * short.total) == (0.03, True)
    assert (settings.rows_per_page, settings.job_fee) == (8, 0.2)


@pytest.mark.parametrize(("seconds", "rate", "fee"), [(4, 12, 0.3333), (7, 20, 0)])
def test_the_quote_and_job_md_agree_with_what_the_server_pays(study, seconds, rate, fee):
    configure(study, "pay", seconds_per_answer=seconds, hourly_rate=rate, fee=fee)
    quote = ibc.export_tasks(study).cost
    paid = ibc.forecast(study, 1000, accuracy=1, spammers=0).cost
    assert quote.total == pytest.approx(paid, rel=0.05)
    assert quote.total == pytest.approx(quote.tasks + quote.gold + quote.fee)
    page = (study.export / "job.md").read_text()
    assert f"${quote.per_task:g} a task" in page
    assert f"${quote.total:.2f} |" in page


def test_the_quote_follows_the_length_of_the_tasks(study, tmp_path):
    short = ibc.Study(tmp_path / "short")
    configure(short, "tasks", max_phrases=1)
    ibc.select(short, made_up_corpus())
    quote = ibc.export_tasks(short, count=120, draw="random").cost
    assert quote.tasks < ibc.export_tasks(study).cost.tasks / 2
