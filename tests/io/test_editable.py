import pandas as pd
import pytest

from ibc_build.io.editable import update_csv
from ibc_build.util.errors import InputError


@pytest.fixture
def updated(tmp_path):
    def update(before, rows, columns=("word", "label"), **options):
        path = tmp_path / "file.csv"
        if before is not None:
            path.write_bytes(before.encode())
        update_csv(path, pd.DataFrame(rows, columns=list(columns)), ["word"], **options)
        return path.read_bytes().decode()

    return update


@pytest.mark.parametrize("before", [None, "", "\n"])
def test_a_new_file_has_the_rows_and_no_formula(updated, before):
    after = updated(before, [("=tax", "a,b"), ("gun", None)])
    assert after == 'word,label\n\'=tax,"a,b"\ngun,\n'
    assert updated(after, [("=tax", "c")]) == "word,label\n'=tax,c\ngun,\n"


@pytest.mark.parametrize("mark", ",;\t|")
@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_all_that_the_user_wrote_stays(updated, mark, start, end):
    def spelled(text):
        return start + text.replace(",", mark).replace("\n", end)

    before = 'My list\nNote,Word ,LABEL\n"two\nlines",tax,\n\n=1+1,menu,\n007,gun,old\n'
    after = before.replace("tax,", "tax,new") + ",war,new\n"
    assert updated(spelled(before), [("war", "new"), ("tax", "new"), ("gun", None)]) == spelled(
        after
    )


def test_a_new_column_goes_at_the_right(updated):
    after = updated("word,note\ntax,mine\ngun", [("gun", 2)], ["word", "count"])
    assert after == "word,note,count\ntax,mine,\ngun,,2\n"


def test_a_row_with_a_note_is_not_removed(updated):
    before = "word,label,note\ntax,a,mine\ngun,a,\nwar,a,\n"
    after = updated(before, [("tax", "")], remove=[["tax"], ["gun"]])
    assert after == "word,label,note\ntax,,mine\nwar,a,\n"


def test_a_key_keeps_the_users_spelling(updated):
    after = updated("word,label\nTAX,a\n", [("tax", "b")], identify=lambda key: key[0].lower())
    assert after == "word,label\nTAX,b\n"


def test_a_file_without_the_key_is_refused(updated):
    with pytest.raises(InputError, match="there is no column 'word'"):
        updated("term,label\ntax,a\n", [("tax", "b")])


def test_the_first_accent_brings_a_byte_order_mark(updated):
    assert updated("word,label\n", [("año", "a")]) == "\ufeffword,label\naño,a\n"
