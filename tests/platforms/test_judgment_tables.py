"""Hard inputs to `vote`, each as a file and as a DataFrame."""

import pandas as pd
import pytest
from support import workbook

import ibc_build as ibc
from ibc_build.platforms import prolific

ROUNDED = "1.23456789012346E+018"


@pytest.fixture(params=["file", "DataFrame"])
def vote(request, write):
    def vote(text, **options):
        path = write("judgments.csv", text)
        return ibc.vote(path if request.param == "file" else pd.read_csv(path), **options)

    return vote


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("task,worker,label\nt,ann,x\nt,,y", r"line \d: .*worker is empty"),
        ("task,worker,label\n,ann,x", "task or worker is empty"),
        ("task,worker,label,Label\nt,ann,x,y", "two columns are called 'label'"),
        ("_unit_id,_unit_state,label\n1,finalized,x", "aggregated report"),
        (f"task,worker,label\n{ROUNDED},ann,x", "rounded"),
        ("task,worker,label\nt,1.23457E+17,x", "rounded"),
        (f"_unit_id,_id,_worker_id,label\n{ROUNDED},1,2,x", "rounded"),
        ("task,worker,label,_tainted\nt,ann,x,true", "rejected every judgment"),
    ],
)
def test_a_bad_table_is_refused(vote, text, message):
    with pytest.raises(ibc.InputError, match=message):
        vote(text)


def test_a_full_report_is_put_in_order_and_each_judgment_counts_once(vote):
    result = vote("_unit_id,_id,_worker_id,Label\n1,10,7,late\n1,9,7,early\n1,9,7,early")
    assert (result.table["label"].tolist(), result.tally.judgments) == (["early"], 2)


@pytest.mark.parametrize(
    "headers",
    [
        ["Start Date,Response ID,Item,Which side?", ",".join(['"{""ImportId"":""x""}"'] * 4)],
        ["Startdatum,Antwort-ID,Satz,Welche Seite?", ",".join(['"{""ImportId"":""x""}"'] * 4)],
        ["Start Date,Response ID,Sentence,Which side?"],
        [",,,Response"],
    ],
)
def test_a_survey_tools_header_rows_are_skipped(vote, headers):
    text = "\n".join(["StartDate,ResponseId,item,Q1", *headers, "today,R_1,t,left"])
    result = vote(text, task_column="item", worker_column="ResponseId", label_column="Q1")
    assert result.table[["task", "label"]].values.tolist() == [["t", "left"]]
    assert result.tally.header_rows == len(headers)


@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [
        ("_tainted", "false", "true"),
        ("_tainted", "", "1"),
        ("AssignmentStatus", "Approved", "Rejected"),
    ],
)
def test_rejected_judgments_are_left_out_unless_asked_for(vote, column, good, bad):
    text = f"task,worker,label,{column}\nt,ann,x,{good}\nt,bob,y,{bad}\nt,cy,y,{bad}"
    result, kept = vote(text), vote(text, keep_rejected=True)
    assert (result.table["label"][0], result.tally.rejected_judgments) == ("x", 2)
    assert (kept.table["label"][0], kept.tally.rejected_judgments) == ("y", 0)
    assert (result.tally.votes, result.tally.blank_judgments) == (1, 0)


@pytest.mark.parametrize(
    ("one", "other"),
    [("caf\xe9", "cafe\u0301"), ("\xc9lu", "e\u0301lu"), ("\ud55c", "\u1112\u1161\u11ab")],
)
def test_a_label_in_two_unicode_spellings_is_one(vote, one, other):
    result = vote(f"task,worker,label\nt,a,{one}\nt,b,{other}\nt,c,{one}\nt,d,x\nt,e,x")
    assert result.table[["label", "confidence"]].values.tolist() == [[one, 0.6]]


def test_a_rounded_id_in_prolifics_export_is_refused(write):
    header = ["Participant id", "Submission id", "Status"]
    for file in (
        write("a.csv", f"{','.join(header)}\n{ROUNDED},s,APPROVED"),
        write("b.csv", f"{';'.join(header)}\nann;5,81234E+23;APPROVED"),
        write("c.xlsx", workbook([header, [5.81234e23, "s", "APPROVED"]])),
    ):
        with pytest.raises(ibc.InputError, match="rounded"):
            prolific.read_export(file)
