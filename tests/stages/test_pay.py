"""Paying without a token: from Prolific's export, or by hand."""

import os
import shutil

import pandas as pd
import pytest
from submissions import add_submission
from support import configure, contents, read_csv
from typer.testing import CliRunner
from visitors import Worker, eventually, gold_by_phrase, work

import ibc_build as ibc
from ibc_build.cli import app
from ibc_build.server.database import opened


@pytest.fixture
def study(study):
    configure(study, reward=2, screen_out_reward=0.5)
    return study


@pytest.fixture
def export(write):
    def export(rows, name="export.csv", more=""):
        return write(name, f"Submission id,Participant id,Status{more}\n{rows}\n")

    return export


def column(study, name):
    return pd.read_csv(study.pay, keep_default_na=False)[name].tolist()


def lists(study):
    return {file.name: file.read_text() for file in study.payments.glob("*.csv")}


def worked(study, *workers):
    """Real batches with answers, as if the workers had come by Prolific's link."""
    work(study, *workers)
    with opened(study.database) as database:
        database.execute("UPDATE submissions SET prolific = 1, session = 's-' || worker")


def test_only_what_is_still_owed_is_listed(study, export):
    add_submission(study, "ann", 15)
    first = export("s-ann,ann,APPROVED")
    for _ in range(2):
        assert ibc.pay(study, first).owed == 1
        assert lists(study) == {"bonuses-1.csv": "ann,1.00\n"}
    add_submission(study, "bob", 20)
    second = export("s-ann,ann,APPROVED\ns-bob,bob,APPROVED")
    ibc.pay(study, second)
    assert lists(study) == {"bonuses-1.csv": "ann,1.00\n", "bonuses-2.csv": "bob,2.00\n"}
    payroll = ibc.pay(study, second, paid="bonuses-1.csv", unpaid="bonuses-2")
    assert (payroll.bonuses, payroll.paid, payroll.owed) == (3, 1, 2)
    assert lists(study) == {"bonuses-3.csv": "bob,2.00\n"}
    assert (column(study, "paid"), column(study, "owed")) == ([1, 0], [0, 2])
    with pytest.raises(ibc.InputError, match="Those that do: bonuses-3"):
        ibc.pay(study, unpaid="bonuses-1")
    shutil.rmtree(study.payments)
    with pytest.raises(ibc.InputError, match="paid again"):
        ibc.pay(study, second)


def test_students_are_listed_once_too(study):
    add_submission(study, "ann", 5, prolific=False, session="")
    assert ibc.pay(study).owed == 1
    assert lists(study) == {"direct-1.csv": "ann,1.00\n"}
    assert (ibc.pay(study, paid="direct-1.csv").owed, lists(study)) == (0, {})


def test_a_files_date_decides_nothing(study, export):
    add_submission(study, "invented", 15, began=1e9 - 5000)
    add_submission(study, "ann", 15, began=1e9)
    add_submission(study, "bob", 15, began=1e9 + 5000)
    file = export("s-ann,ann,AWAITING REVIEW")
    for date in 1, 2e9:
        os.utime(file, (date, date))
        assert ibc.pay(study, file).held == {"unchecked": ["bob"]}
        assert column(study, "listing") == ["unlisted", "listed", "unchecked"]
    rows = "s-ann,ann,APPROVED,\ns-cy,cy,APPROVED,2001-09-10T00:00:00.123000Z"
    payroll = ibc.pay(study, export(rows, more=",Started at"))
    assert (payroll.unlisted, payroll.without_work) == (["invented", "bob"], ["cy"])
    with pytest.raises(ibc.InputError, match="this study's export"):
        ibc.pay(study, export("1,2,APPROVED"))


def test_an_older_export_undoes_nothing_and_pays_nothing(study, export):
    add_submission(study, "ann", 5)
    old, new = export("s-ann,ann,TIMED-OUT", "old.csv"), export("s-ann,ann,APPROVED")
    for files in [new, old], [old]:
        assert ibc.pay(study, files).listings == {"approved": 1}
    assert not lists(study)


@pytest.mark.parametrize("stage", ["screened_out", "task"])
def test_whoever_awaits_review_gets_the_reward_and_no_bonus_besides(study, export, stage):
    add_submission(study, "ann", 5, stage=stage)
    payroll = ibc.pay(study, export("s-ann,ann,AWAITING REVIEW"))
    assert (payroll.rewards, payroll.bonuses, payroll.to_review, lists(study)) == (
        2,
        0,
        ["ann"],
        {},
    )
    assert ibc.pay(study, export("s-ann,ann,RETURNED")).rewards == 0
    assert lists(study) == {"bonuses-1.csv": "ann,1.00\n"}


def test_a_participant_who_types_their_id_is_paid_once(study, export):
    ann = "5f" * 12
    add_submission(study, ann, 15, prolific=False, session="")
    assert (ibc.pay(study).held, lists(study)) == ({"unchecked": [ann]}, {})
    add_submission(study, "bob", 15, prolific=False, session="")
    add_submission(study, "cy", 15, prolific=False, session="")
    add_submission(study, "cy", 1, stage="task")
    payroll = ibc.pay(study, export(f"1,{ann},APPROVED\n2,bob,APPROVED\ns-cy,cy,APPROVED"))
    assert payroll.rewards == 6
    assert lists(study) == {"bonuses-1.csv": f"{ann},1.00\nbob,1.00\ncy,1.20\n"}


def test_time_that_moves_to_a_new_submission_is_not_paid_again(study, export):
    add_submission(study, "ann", 5, stage="task")
    ibc.pay(study, export("s-ann,ann,TIMED-OUT"))
    with opened(study.database) as database:
        database.execute("UPDATE submissions SET stage = 'superseded', seconds = 0")
    add_submission(study, "ann", 20, session="again")
    ibc.pay(study, export("s-ann,ann,TIMED-OUT\nagain,ann,APPROVED"), paid="bonuses-1")
    assert lists(study) == {"bonuses-2.csv": "again,1.00\n"}


def test_decisions_are_by_id_and_can_be_changed(study, export):
    add_submission(study, "ann", 5, study_id="one")
    add_submission(study, "fake", 5, study_id="two")
    file = export("s-ann,ann,APPROVED")
    with pytest.raises(ibc.InputError, match=r"fake\. Give their export too"):
        ibc.pay(study, file)
    assert ibc.pay(study, file, others="drop").unlisted == ["fake"]
    add_submission(study, "student", 5, prolific=False, session="")
    assert ibc.pay(study, file, others="keep").unlisted == ["fake"]
    assert lists(study) == {"direct-1.csv": "student,1.00\n"}
    payroll = ibc.pay(study, keep="FAKE", drop="student")
    assert (payroll.unlisted, payroll.overpaid) == (["student"], {"student": 1})
    study.allowed.write_text("student\ninvited")
    add_submission(study, "invited", 5, prolific=False, session="")
    ibc.pay(study, file)
    assert column(study, "listing") == ["approved", "vouched", "unlisted", "vouched"]
    for wrong, problem in ("ann", "reject them there"), ("nobody", "no worker"):
        with pytest.raises(ibc.InputError, match=problem):
            ibc.pay(study, drop=wrong)


def test_every_status_is_handled(study, export):
    expected = {
        "RESERVED": (2, 0), "ACTIVE": (2, 0), "UNKNOWN": (0, 0), "PARTIALLY APPROVED": (0, 0),
        "AWAITING REVIEW": (2, 1), "APPROVED": (2, 1), "SCREENED OUT": (0.5, 2.5),
        "TIMED-OUT": (0, 3), "RETURNED": (0, 3), "REJECTED": (0, 0),
    }  # fmt: skip
    for number in range(len(expected)):
        add_submission(study, f"w{number}", 15)
    rows = "\n".join(f"s-w{number},w{number},{status}" for number, status in enumerate(expected))
    payroll = ibc.pay(study, export(rows))
    assert list(zip(column(study, "reward"), column(study, "owed"), strict=True)) == [
        *expected.values()
    ]
    assert payroll.held == {"active": ["w0", "w1"], "unknown": ["w2"], "partially_approved": ["w3"]}


def test_no_bonus_is_listed_until_the_reward_is_known_and_it_is_that_of_the_time(study, export):
    configure(study, reward=0)
    add_submission(study, "ann", 15)
    add_submission(study, "bob", 15, reward=2.5)
    file = export("s-ann,ann,APPROVED\ns-bob,bob,APPROVED")
    assert ibc.pay(study).bonuses == 0.5
    assert ibc.pay(study, file).held == {"reward_unset": ["ann"]}
    configure(study, reward=2)
    ibc.pay(study, file)
    assert lists(study) == {"bonuses-1.csv": "bob,0.50\n", "bonuses-2.csv": "ann,1.00\n"}


def test_release_waits_for_a_check_and_leaves_out_what_was_returned(study, export):
    worked(study, "ann", "bob", "cy", "dee")
    ibc.aggregate(study)
    rows = "s-ann,ann,APPROVED\ns-bob,bob,APPROVED\ns-cy,cy,APPROVED\ns-dee,dee,"
    for status in "ACTIVE", "RETURNED":
        with pytest.raises(ibc.InputError, match="withdraws consent"):
            ibc.release(study)
        ibc.pay(study, export(rows + status))
    with pytest.raises(ibc.InputError, match="stale"):
        ibc.release(study)
    ibc.aggregate(study)
    assert read_csv(study.workers).set_index("worker")["status"]["dee"] == "not_submitted"
    ibc.release(study)


def test_restoring_an_older_backup_lists_nothing_again(study, export, tmp_path):
    add_submission(study, "ann", 15)
    file = export("s-ann,ann,APPROVED")
    ibc.backup(study, tmp_path / "unlisted.zip")
    ibc.pay(study, file)
    ibc.backup(study, tmp_path / "listed.zip")
    ibc.pay(study, paid="bonuses-1")
    for backup in "unlisted.zip", "listed.zip":
        ibc.restore(study, tmp_path / backup)
        assert not lists(study)
        assert (ibc.pay(study, file).paid, lists(study)) == (1, {})


@pytest.mark.parametrize("backup", ["unlisted.zip", "listed.zip"])
def test_a_backup_restored_elsewhere_lists_nothing_unasked(study, export, tmp_path, backup):
    add_submission(study, "ann", 15)
    file, elsewhere = export("s-ann,ann,APPROVED"), ibc.Study(tmp_path / "elsewhere")
    ibc.backup(study, tmp_path / "unlisted.zip")
    ibc.pay(study, file)
    ibc.backup(study, tmp_path / "listed.zip")
    ibc.pay(study, paid="bonuses-1")
    for _ in range(2):
        ibc.restore(elsewhere, tmp_path / backup)
        payroll = ibc.pay(elsewhere, file)
        assert (payroll.ledger_in_doubt, payroll.lists) == (True, {})
    line = ["pay", str(file), "--study", str(elsewhere.folder)]
    assert "No bonus is listed" in CliRunner().invoke(app, line).output
    assert "bonuses-1.csv" in CliRunner().invoke(app, [*line, "--list-again"]).output
    assert lists(elsewhere) == {"bonuses-1.csv": "ann,1.00\n"}
    assert not ibc.pay(elsewhere, file).ledger_in_doubt


def test_a_restore_in_place_holds_no_list_back(study, export, tmp_path):
    add_submission(study, "ann", 15)
    ibc.backup(study, tmp_path / "backup.zip")
    ibc.restore(study, tmp_path / "backup.zip")
    assert ibc.pay(study, export("s-ann,ann,APPROVED")).lists


def test_what_an_earlier_release_listed_is_not_listed_again_unasked(study, export):
    add_submission(study, "ann", 15)
    file = export("s-ann,ann,APPROVED")
    study.pay.write_text("worker,reward,bonus,consent\nann,2.0,1.0,abc\n")
    for _ in range(2):
        assert (ibc.pay(study, file).ledger_in_doubt, lists(study)) == (True, {})
    assert ibc.pay(study, file, list_again=True).lists


def test_a_list_whose_ledger_is_gone_is_not_made_again(study, export):
    add_submission(study, "ann", 15)
    ibc.pay(study, file := export("s-ann,ann,APPROVED"))
    with pytest.raises(ibc.InputError, match="both paid and unpaid"):
        ibc.pay(study, paid="bonuses-1", unpaid="bonuses-1.csv")
    (study.payments / "ledger.json").unlink()
    with pytest.raises(ibc.InputError, match="would be paid again"):
        ibc.pay(study, file)


def test_a_withdrawal_leaves_no_id_in_the_ledger_or_on_a_list(study, export):
    add_submission(study, "leaver", 15, session="first")
    add_submission(study, "leaver", 15, session="second")
    add_submission(study, "bob", 15)
    file = export("first,leaver,APPROVED\nsecond,leaver,APPROVED\ns-bob,bob,APPROVED")
    ibc.pay(study, file)
    assert ibc.withdraw(study, "leaver").listed == 2
    ibc.pay(study, file)
    assert lists(study) == {"bonuses-1.csv": "bob,1.00\n"}
    assert not [name for name, content in contents(study.folder).items() if b"leaver" in content]


def test_withdraw_is_all_or_nothing_whatever_excel_did(study):
    worked(study, "ann", "bob")
    ibc.aggregate(study)
    ibc.pay(study)
    read_csv(study.pay).assign(note="payé").to_csv(study.pay, index=False, encoding="cp1252")
    workers = study.workers.read_bytes()
    study.workers.write_bytes(b"\x81 no table")
    before = contents(study.folder)
    with pytest.raises(ibc.InputError, match="Nothing has been changed") as refusal:
        ibc.withdraw(study, "bob")
    assert "--encoding" not in str(refusal.value)
    assert contents(study.folder) == before
    study.workers.write_bytes(workers)
    ibc.withdraw(study, "bob")
    assert read_csv(study.pay)[["worker", "note"]].values.tolist() == [["ann", "payé"]]
    assert set(pd.read_parquet(study.judgments)["worker"]) == {"ann"}


def test_a_typo_in_the_gold_blocks_neither_a_withdrawal_nor_the_budget(study):
    work(study, "ann")
    gold = gold_by_phrase(study)
    with ibc.serve(study, port=0) as server:
        ann, bob = (Worker(server.opening.url, f"worker={name}", gold) for name in ("ann", "bob"))
        study.gold.write_text(study.gold.read_text().replace(",liberal,", ",libral,", 1))
        ibc.withdraw(study, "ann")
        eventually(lambda: ann.open().title == "You have taken part already")
        configure(study, budget=0)
        eventually(lambda: bob.open().title == "The study is full")


@pytest.mark.parametrize("paid", [[], ["direct-1"], ["direct-1", "direct-2"]])
def test_an_older_ledger_lists_nothing_unasked(study, paid):
    add_submission(study, "ann", 5, prolific=False, session="")
    ibc.pay(study)
    older = (ledger := study.payments / "ledger.json").read_bytes()
    add_submission(study, "bob", 10, prolific=False, session="")
    ibc.pay(study)
    assert not ibc.pay(study, paid=paid).ledger_in_doubt
    ledger.write_bytes(older)
    for _ in range(2):
        payroll = ibc.pay(study)
        assert (payroll.ledger_in_doubt, payroll.lists) == (True, {})
    assert sum(ibc.pay(study, list_again=True).lists.values()) == 3
