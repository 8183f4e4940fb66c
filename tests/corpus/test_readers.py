import tarfile

import pandas as pd
import pytest

from ibc_build import InputError
from ibc_build.corpus.readers import Columns, read_documents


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
