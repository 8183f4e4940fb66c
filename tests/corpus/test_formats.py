import json
import re
import shutil

import docx
import pandas as pd
import pytest
from matplotlib.figure import Figure

import ibc_build as ibc
from ibc_build.corpus.folder import Omissions
from ibc_build.corpus.readers import Columns, read_documents

TEI = '<TEI xmlns="http://www.tei-c.org/ns/1.0" xml:lang="es">{}</TEI>'
LISTS = """
<person xml:id="Ana"><affiliation role="member" ref="#p.A" to="2017"/>
  <affiliation role="member" ref="#p.B" from="2018-01"/></person>
<person xml:id="Leo"><affiliation role="member" ref="#p.A"/></person>
<org xml:id="p.A" role="politicalParty"><orgName full="abb">A-X</orgName></org>
<org xml:id="p.B" role="politicalParty"/>
<relation name="coalition" mutual="#p.A" from="2016"/><relation name="opposition" active="#p.B"/>
"""
SPEECHES = [
    ("u1", "Leo", "Chairperson", "A-X", "Coalition", "Se abre la sesión ahora."),
    ("u2", "Ana", "Regular", "B", "Opposition", "Vivimos sin [[Risas]] miedo hoy. Nadie paga más."),
    ("u3", "Leo", "Regular", "A-X", "Coalition", "Sí. Bajamos todos los impuestos [[Aplausos]]."),
]
SIDES = {"AX": "conservative", "B": "liberal"}


@pytest.fixture
def tei(write, tmp_path):
    body = "".join(
        f'<u xml:id="{name}" who="#{who}" ana="#{"chair" if role[0] == "C" else "regular"}"><seg>'
        + re.sub(r"\[\[(\w+)\]\]", r"<vocal><desc>\1</desc></vocal>", text)
        + "</seg></u>"
        for name, who, role, *_, text in SPEECHES
    )
    setting = '<setting><date when="2018-02-22"/></setting>'
    write("tei/ParlaMint-ES-listPerson.xml", TEI.format(LISTS))
    write("tei/2018/ParlaMint-ES_2018-02-22.xml", TEI.format(setting + body))
    return tmp_path / "tei"


def candidates(study, corpus, **options):
    selection = ibc.select(study, corpus, filter="none", **options)
    return selection, pd.read_parquet(study.candidates).drop(columns=["id", "reasons"])


def read(path, **columns):
    return pd.concat(read_documents(path, Columns(**columns)))


@pytest.mark.parametrize("form", ["tei", "plain", "gztar", "zip"])
def test_parlamint_is_the_same_in_every_form(tei, write, tmp_path, form):
    header = "ID\tSpeaker_ID\tSpeaker_role\tSpeaker_party\tParty_status\tDate\n"
    rows = "".join("\t".join([*row[:5], "2018-02-22", "\n"]) for row in SPEECHES)
    write("plain/ParlaMint-ES_2018-meta.tsv", header + rows)
    write("plain/ParlaMint-ES_2018.txt", "".join(f"{row[0]}\t{row[5]}\n" for row in SPEECHES))
    corpus = tmp_path / form
    if not corpus.exists():
        corpus = shutil.make_archive(str(corpus), form, tmp_path, "tei")
    study = ibc.Study(tmp_path / "study")
    selection, found = candidates(study, corpus, sides=SIDES, keep=["Party_status"])
    assert sorted(found.to_numpy().tolist()) == [
        ["Bajamos todos los impuestos.", "conservative", "Leo", "u3", 2, "2018-02-22", "Coalition"],
        ["Vivimos sin miedo hoy.", "liberal", "Ana", "u2", 1, "2018-02-22", "Opposition"],
    ]
    assert (selection.left_out, selection.repairs) == ({"by the chair": 1}, {"notes": 2})
    assert (study.settings.select.language, selection.categories) == ("es", [])


def test_an_english_study_refuses_a_corpus_that_says_it_is_not(tei, tmp_path):
    (study := ibc.Study(tmp_path / "study")).create()
    with pytest.raises(ibc.InputError, match="the corpus is in 'es'"):
        ibc.select(study, tei, sides=SIDES)


@pytest.mark.parametrize("entity", ['SYSTEM "ParlaMint-ES-listPerson.xml"', '"ha ha"'])
def test_xml_entities_are_refused(tei, write, entity):
    write("tei/ParlaMint-ES_2019.xml", f"<!DOCTYPE TEI [<!ENTITY a {entity}>]>{TEI.format('&a;')}")
    with pytest.raises(ibc.InputError, match=r"2019\.xml: this XML declares entities"):
        read(tei)


def test_the_parlamint_sample_needs_no_column_flag(real_data, tmp_path):
    study, sides = ibc.Study(tmp_path / "study"), {"PP": "conservative", "PSOE": "liberal"}
    assert ibc.audit(study, real_data / "parlamint", sides=sides).verdict == "inconclusive"
    selection = ibc.select(study, real_data / "parlamint", sides=sides)
    assert selection.funnel["documents"] == {"conservative": 19, "liberal": 4}
    assert (selection.left_out, selection.has_lexicon) == ({"by the chair": 188}, False)


def test_convokit(write, tmp_path):
    rows = [
        {"id": "a", "speaker": "jo", "text": "A.", "timestamp": 1528000000, "meta": {"n": 7}},
        {"id": "b", "user": "al", "text": "B.", "meta": {"party": "R", "is_incumbent": True}},
    ]
    write("utterances.jsonl", "\n".join(map(json.dumps, rows)))
    write("speakers.json", json.dumps({"jo": {"meta": {"party": "D"}, "vectors": []}}))
    found = read(tmp_path, keep={"n": "meta.n"})
    assert found[
        ["side", "author", "document", "date", "government", "kept:n"]
    ].values.tolist() == [
        ["D", "jo", "a", "2018-06-03", "", "7"],
        ["R", "al", "b", "", "government", ""],
    ]
    with pytest.raises(ibc.InputError, match=r"no column 'meta\.m'"):
        read(tmp_path, keep={"n": "meta.m"})


def test_a_saved_hugging_face_dataset_gives_labels_by_name(tmp_path):
    datasets = pytest.importorskip("datasets")
    split = datasets.Dataset.from_dict({"text": ["A.", "B."], "side": ["right", "left"]})
    datasets.DatasetDict(train=split.class_encode_column("side")).save_to_disk(tmp_path)
    assert read(tmp_path)[["text", "side"]].values.tolist() == [["A.", "right"], ["B.", "left"]]


def test_word_and_pdf_are_read_and_other_files_named(write, tmp_path):
    write("left/c.rtf", "")
    word, page = docx.Document(), Figure()
    word.add_paragraph("One.")
    word.add_table(1, 1).cell(0, 0).text = "Two."
    word.save(tmp_path / "left/a.docx")
    page.savefig(tmp_path / "left/scan.pdf")
    page.text(0, 0.5, "Three.")
    page.savefig(tmp_path / "left/b.pdf")
    (found,) = read_documents(tmp_path, Columns(), omissions=(omissions := Omissions()))
    assert found["text"].tolist() == ["One.\n\nTwo.", "Three."]
    assert omissions.files == ["left/c.rtf", "left/scan.pdf"]
    write("left/d.docx", "nonsense")
    with pytest.raises(ibc.InputError, match=r"d\.docx: cannot read"):
        read(tmp_path)
