import tarfile

import pandas as pd
import pyarrow as pa
import pytest

from ibc_build import InputError
from ibc_build.corpus.readers import Columns, read_documents
from ibc_build.corpus.sides import Sides


def rows(path):
    documents = pd.concat(read_documents(path, Columns()))
    return documents[["text", "side", "author", "usual_side"]].to_numpy().tolist()


def test_a_folder_has_a_subfolder_for_each_side(write, tmp_path):
    write("left/smith/1.txt", "One.")
    write("right/jones.TXT", "Two.")
    write("right/._jones.txt", b"\xff")
    write("notes.txt", "Three.")
    assert rows(tmp_path) == [
        ["One.", "left", "left/smith", ""],
        ["Three.", "", "notes", ""],
        ["Two.", "right", "right/jones", ""],
    ]


def test_convote_is_the_same_as_archive_and_as_folder(write, tmp_path):
    speech = "mr. lee xz4003610 backs r & amp ; d & nbsp; & amp ; nbsp ; . & lt ; p & gt ;"
    write("convote/data_stage_one/test_set/102_400070_0677082_RMY.txt", speech)
    write("convote/data_stage_two/test_set/102_400070_0677082_RMY.txt", "a filtered copy .")
    write("convote/README.v1.1.txt", "Read me.")
    with tarfile.open(tmp_path / "convote.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "convote", "convote")
    expected = [["mr. lee backs r & d .", "R", "400070", "conservative"]]
    assert rows(tmp_path / "convote") == rows(tmp_path / "convote.tar.gz") == expected


def test_what_is_no_corpus_is_refused(write, tmp_path):
    with pytest.raises(InputError, match="subfolder"):
        rows(tmp_path)
    with pytest.raises(InputError, match="tar archive"):
        rows(write("a.tar.gz", "nonsense"))
    with pytest.raises(InputError, match=r"no column 'speaker'.*--author-column"):
        list(read_documents(write("a.csv", "text,side\n"), Columns(author="Speaker")))


def test_an_archive_is_refused_by_the_size_that_it_declares(write):
    member = tarfile.TarInfo("102_400070_0677082_RMY.txt")
    member.size = 2 * 10**9
    with pytest.raises(InputError, match="limit of 1,000 MB"):
        rows(write("a.tar", member.tobuf()))


SITTING, META = "c/ParlaMint-ES_2018.txt", "c/ParlaMint-ES_2018-meta-en.tsv"
HEADER = "id\tspeaker_role\tspeaker_party\n"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"c.csv": ""}, "no documents"),
        ({"c.csv": "text,side\n"}, "no documents"),
        ({"c.jsonl": "\n"}, "no documents"),
        ({"c/utterances.jsonl": ""}, "no documents"),
        ({"c/utterances.jsonl": "{}"}, "no column 'text'.*--text-column"),
        ({SITTING: "", META: HEADER}, "no documents"),
        ({SITTING: "a\tHola.", META: HEADER + "a\tChairperson\tPP"}, "no documents.*the chair"),
        ({"c.csv": "text,side\n,left\n,right"}, "all 2 documents are empty"),
        ({"c/left/a.txt": "", "c/right/b.txt": " "}, "all 2 documents are empty"),
        ({"c/1_2_3_DON.txt": "", "c/1_3_3_RON.txt": ""}, "all 2 documents are empty"),
    ],
)
def test_an_empty_corpus_is_called_that(files, message, write, tmp_path):
    for name, content in files.items():
        write(name, content)
    name = next(iter(files)).partition("/")[0]
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        rows(tmp_path / name)


def test_an_empty_dataset_or_table_is_called_that(write, tmp_path):
    write("state.json", '{"_data_files": [{"filename": "a.arrow"}]}')
    pa.ipc.new_stream(str(tmp_path / "a.arrow"), pa.schema({"text": pa.string()})).close()
    for corpus in tmp_path, pd.DataFrame(), []:
        with pytest.raises(InputError, match="no documents"):
            rows(corpus)


def test_one_of_several_tables_may_have_no_rows(write):
    tables = [write("a.csv", "text,side\n"), write("b.csv", "text,side\nOne.,left")]
    assert rows(tables) == [["One.", "left", "", ""]]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("text,side\nOne.,", "no document has a side"),
        ("text,side\nOne.,left\nTwo.,right", "no document says who governed"),
    ],
)
def test_an_empty_column_is_called_that(table, message, write):
    sides = Sides({}, ["left", "right"])
    sides.place(next(read_documents(write("a.csv", table), Columns())))
    with pytest.raises(InputError, match=message):
        sides.check()
