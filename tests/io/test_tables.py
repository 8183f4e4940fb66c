import csv
import gzip
import io
import os

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import workbook

from ibc_build import InputError
from ibc_build.io import csv_text, files, standard_csv, tables
from ibc_build.io.tables import read_table, text_column, write_csv

ROWS = [["007", 'NA, "none"'], ["2", "é"]]
CLEAN = 'id,text\n007,"NA, ""none"""\n2,é\n'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CLEAN),
        ("a.CSV.gz", gzip.compress(CLEAN.encode(), mtime=0)),
        ("a.csv", "\ufeff" + CLEAN.replace("\n", "\r\n")),
        ("a.csv", 'ID ; Text\n007;"NA, ""none"""\n;\n\n2;é'),
        ("a.csv", CLEAN.replace("2,", "id,text\n2,")),
        ("a.csv", CLEAN.replace("2,", "\ufeffid,text\n2,")),
        ("a.csv", '"id", "text"\n"007", "NA, ""none"""\n2, é\n'),
        ("a.csv", "My speeches\n,\n" + CLEAN),
        ("a.csv", 'id,text,,\n007,"NA, ""none""",,\n2,é,,\n'),
        ("a.tsv", 'id\ttext\n007\tNA, "none"\n2\té\n'),
        ("a.tsv", '"id"\t"text"\n"007"\t"NA, ""none"""\n"2"\t"é"\n'),
        ("a.jsonl", '{"id": "007", "text": "NA, \\"none\\""}\n\n{"id": 2, "text": "é"}\n'),
        ("a.csv", 'sep=|\nid|text\n007|NA, "none"\n2|é'),
        (
            "a.xlsx",
            workbook(
                [["Read me"]],
                [["Title"], [], [None, "ID", "Text "], [None, *ROWS[0]], [None, 2, "é"]],
            ),
        ),
        ("a.parquet", pd.DataFrame(ROWS, columns=["id", "Text"]).to_parquet()),
    ],
    ids=lambda value: value if value[:2] == "a." else "",
)
def test_files_as_people_save_them(write, name, content):
    table = read_table(write(name, content), ["id", "text"])
    assert [text_column(table, name).tolist() for name in ("id", "text")] == [
        list(column) for column in zip(*ROWS, strict=True)
    ]


def test_a_tsv_whose_quotation_marks_are_text(write):
    texts = ['"No," he said', '"We will not.', "Never.", 'We will win."']
    table = read_table(write("a.tsv", "\t1\n".join(["text", *texts, ""])), ["text"])
    assert table["text"].tolist() == texts


def test_rows_are_indexed_by_the_line_they_start_on(write):
    table = read_table(write("a.csv", 'id,text\n1,"two\nlines"\n\n2,b\n'), ["id"])
    assert table.index.tolist() == [2, 5]
    sheet = workbook([[], [None, "id"], [None, 1], [], [None, 2]])
    assert read_table(write("a.xlsx", sheet), ["id"]).index.tolist() == [3, 5]


cells = st.text('a,;"\n é😀', max_size=6).map("x{}".format)


@given(
    st.lists(st.tuples(cells, cells)),
    st.sampled_from(",;"),
    st.sampled_from(["utf-8-sig", "utf-16"]),
)
def test_blocks_and_parts_can_end_anywhere(tmp_path_factory, rows, delimiter, encoding):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows([("id", "text"), *rows])
    (path := tmp_path_factory.getbasetemp() / "a.csv").write_bytes(text.getvalue().encode(encoding))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "_BLOCK", 1)
        patch.setattr(tables, "_CHARACTERS_AT_ONCE", 50)
        table = read_table(path, ["id", "text"], encoding=encoding.removesuffix("-sig"))
    assert list(table.itertuples(index=False)) == rows


def outcome(path):
    try:
        return read_table(path, ["id"]).to_dict("split")
    except InputError as error:
        return str(error)


pieces = st.sampled_from([*'a,,""\n é', "a,b\n", '"a\nb",c\n', "id,text\n", "\ufeff", "\0"])


@settings(max_examples=300)
@given(st.lists(pieces).map("".join), st.integers(1, 100))
def test_arrow_gives_the_rows_lines_and_errors_that_python_does(tmp_path_factory, body, size):
    (path := tmp_path_factory.getbasetemp() / "a.csv").write_bytes(f"id,text\n{body}".encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tables, "_CHARACTERS_AT_ONCE", size)
        found = outcome(path)
        patch.setattr(standard_csv, "header_cells", lambda layout: None)
        assert found == outcome(path)


def test_a_regular_file_is_left_to_arrow(write, monkeypatch):
    monkeypatch.delattr(tables, "split_rows")
    table = read_table(write("a.csv", CLEAN + '3,"two\nlines"\n4,\n'), ["id"])
    assert table["text"].to_dict() == {2: 'NA, "none"', 3: "é", 4: "two\nlines", 6: ""}


def test_a_table_is_written_as_pandas_writes_it(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_text, "_ROWS_AT_ONCE", 2)
    table = pd.DataFrame(
        {
            "a, b": ['x "y"', None, "two\nlines"],
            "float": [0.0, -0.0, None],
            "small": pd.array([0.1, 1e-7, 1e20], "float32"),
            "count": pd.array([1, None, -3], "Int64"),
            "flag": [True, False, True],
            "any": [1, 1.0, ["x", 2]],
            "kind": pd.Categorical(["x", None, "x"]),
        }
    )
    for part in table, table[["float"]], table[:0]:
        write_csv(tmp_path / "a.csv", part)
        assert (tmp_path / "a.csv").read_text() == part.to_csv(index=False, lineterminator="\n")


def test_a_wrong_byte_far_down_is_given_its_line(write):
    with pytest.raises(InputError, match="line 300002: the bytes"):
        read_table(write("a.csv", b"id,text\r\n" + b"1,abc\r\n" * 300_000 + b"2,\xe9\r\n"), ["id"])


def test_a_merged_cell_is_in_each_row_and_a_hidden_sheet_is_not_read(tmp_path):
    rows = [["side", "text"], ["left", "a"], [None, "b"]]
    book = openpyxl.load_workbook(io.BytesIO(workbook(rows, rows)))
    book["Sheet1"].sheet_state = "hidden"
    book["Sheet2"].merge_cells("A2:A3")
    book.save(tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx", ["side"])["side"].tolist() == ["left", "left"]


def test_a_key_may_first_appear_far_down(write, monkeypatch):
    monkeypatch.setattr(tables, "_CHARACTERS_AT_ONCE", 1)
    table = read_table(write("a.jsonl", '{"id": 1}\n{"id": 2, "text": "a"}'), ["text"])
    assert text_column(table, "text").tolist() == ["", "a"]


def test_a_pipe_is_read_whole(tmp_path):
    output, inlet = os.pipe()
    with os.fdopen(inlet, "w") as file:
        file.write("id\ttext\n1\ta\n")
    assert read_table(tmp_path / f"/dev/fd/{output}", ["id"])["text"].tolist() == ["a"]


@pytest.mark.parametrize("filler", [b"a", b"a" * 999 + b"\n"])
def test_a_cell_past_the_limit_is_refused(write, filler):
    content = b'id,text\n1,"' + filler * (22_000_000 // len(filler))
    with pytest.raises(InputError, match=r"line 2: .* limit of 20,000,000 characters"):
        read_table(write("a.csv", content), ["id"])


def test_a_workbook_that_unpacks_past_the_limit_is_refused(write, monkeypatch):
    monkeypatch.setattr(files, "MAX_WHOLE_BYTES", 50_000)
    path = write("a.xlsx", workbook([["id"], *(["a" * 30_000 + end] for end in "xyz")]))
    assert path.stat().st_size < 50_000
    with pytest.raises(InputError, match="more than the limit"):
        read_table(path, ["id"])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,speech\n1,a\n", "no column 'text'. The columns are: id, speech"),
        ("a.csv", "", "no column 'id'"),
        ("a.csv", "id,text,Text\n", "two columns are called 'text'"),
        ("a.csv", "id,text\n1,a\n2,b, c\n", "line 3: 'c' lies beyond"),
        ("a.csv", 'id,text\n1,"a\n2,b\n', "line 2: a quoted cell"),
        ("a.csv", "id,text\n1,é\n".encode("cp1252"), "line 2: .*--encoding"),
        ("a.csv.gz", CLEAN, "gzip"),
        ("a.jsonl", '{"id": 1}\n[1]\n', "line 2: '\\[1\\]' is not a JSON object"),
        ("a.parquet", CLEAN, "not a whole Parquet file"),
        ("a.csv", CLEAN.encode("utf-16"), "line 1: .*--encoding"),
        ("a.csv", "id,text\n".encode("utf-16-le"), "UTF-16.*--encoding"),
        ("a.xlsx", "PK", "cannot read this workbook"),
        ("a.xlsx", workbook([["id", "text"]], [["id", "text"]]), "'Sheet1' and 'Sheet2' both"),
        ("a.rds", "", "Save it as"),
    ],
    ids=lambda value: value if value[:2] == "a." else "",
)
def test_bad_files_get_the_place_and_the_cause(write, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_table(write(name, content), ["id", "text"])


def test_no_written_cell_is_a_formula(tmp_path):
    write_csv(tmp_path / "a.csv", pd.DataFrame({"a": ["=1", "+1+1", "-A1", "@a", "-1"], "n": -1}))
    lines = (tmp_path / "a.csv").read_text().split()
    assert lines == ["a,n", "'=1,-1", "'+1+1,-1", "'-A1,-1", "'@a,-1", "-1,-1"]


@pytest.mark.parametrize("mark", "\t|")
@pytest.mark.parametrize("last", ["We hate it.\tliberal\t", "We hate it.\tliberal\t\t ", "Short"])
def test_an_uneven_row_does_not_turn_quotation_marks_into_quotes(write, mark, last):
    rows = f'text\tside\n"Never again.\tliberal\nThey call it reform"\tconservative\n{last}\n'
    table = read_table(write("a.tsv", rows.replace("\t", mark)), ["text", "side"])
    assert table["side"].tolist()[:2] == ["liberal", "conservative"]
    assert table["text"].tolist() == ['"Never again.', 'They call it reform"', last.split("\t")[0]]


@pytest.mark.parametrize("order", [["text", "side"], ["side", "text"]])
def test_a_tsv_that_quotes_its_cells(write, order):
    table = pd.DataFrame({"text": ['"No"\nwe said', "a\tb", "a\n\nb\tc\nd"], "side": "x"})[order]
    path = write("a.tsv", table.to_csv(sep="\t", index=False))
    assert read_table(path, order).to_numpy().tolist() == table.to_numpy().tolist()


def test_a_quote_that_may_swallow_a_short_row_is_refused(write):
    with pytest.raises(InputError, match=r"line 2: .*several rows"):
        read_table(write("a.tsv", 'text\tside\tauthor\n"No.\tleft\nYes"\tright\tJo\n'), ["text"])


@pytest.mark.parametrize("text", ["We cut taxes; they rose.", "Well, no.", "a\tb|c", '"No," I say'])
def test_a_table_of_one_column_has_no_delimiter(write, text):
    path = write("a.csv", f'text\n{text}\n"One,\ntwo"\n')
    assert read_table(path, ["text"])["text"].tolist() == [text, "One,\ntwo"]


def test_an_ods_file_is_read(tmp_path):
    pd.DataFrame(ROWS, columns=["id", "text"]).to_excel(tmp_path / "a.ods", index=False)
    assert read_table(tmp_path / "a.ods", ["id", "text"]).to_numpy().tolist() == ROWS


@pytest.mark.parametrize("cell", ["#N/A", "#DIV/0!", "#REF!", "=LOWER(C1)"])
def test_a_cell_without_a_value_is_refused_only_where_it_is_used(write, cell):
    path = write("a.xlsx", workbook([["id", "text"], [1, "a"], [2, cell]]))
    assert read_table(path, ["id"])["id"].tolist() == ["1", "2"]
    with pytest.raises(InputError, match="line 3: cell B3 has no value"):
        read_table(path, ["id", "text"])


@pytest.mark.parametrize("rounded", ["1.23456789012346E+018", "1,23457E+18", 1.2345678901234e18])
def test_a_rounded_id_is_refused(write, rounded):
    path = write("a.xlsx", workbook([["id"], ["5e1234"], [rounded]]))
    table = read_table(path, ["id"])
    assert tables.id_column(table[:1], "id", path).tolist() == ["5e1234"]
    with pytest.raises(InputError, match=r"line 3: .*a spreadsheet has rounded"):
        tables.id_column(table, "id", path)


def test_two_spellings_of_a_letter_are_one(write):
    table = read_table(write("a.csv", "co\u0302te\u0301\nlibe\u0301ral\nlibéral\n"), ["côté"])
    assert text_column(table, "côté").tolist() == ["libéral"] * 2
    assert text_column(table, "côté", verbatim=True).nunique() == 2


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "a.parquet.GZ"])
def test_nested_fields(write, name):
    table = pd.DataFrame({"id": [1, 2], "meta": [{"mp": {"Party": "D"}}, None]})
    content = table.to_parquet() if "parquet" in name else table.to_json(orient="records", lines=1)
    path = write(name, gzip.compress(content) if name.endswith("GZ") else content)
    (part,) = tables.stream_table(path, ["meta.mp.party"], only=["meta.mp.party"])
    assert text_column(part, "meta.mp.party").tolist() == ["D", ""]


def test_excel_is_told_the_encoding_and_a_header_is_no_formula(tmp_path):
    table, path = pd.DataFrame({"=1+1": ["a — b"]}), tmp_path / "a.csv"
    write_csv(path, table)
    assert path.read_text("utf-8") == "\ufeff'=1+1\na — b\n"
    write_csv(path, table, for_upload=True)
    assert path.read_text("utf-8") == "'=1+1\na — b\n"
