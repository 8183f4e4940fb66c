import gzip
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ibc_build import InputError
from ibc_build.models import vector_files
from ibc_build.models.vector_files import read_vectors

AWKWARD = "cat 0.1 0.2\n. . . 0.3 0.4\nno\xa0break 0.5 0.6\n"
WORDS = ["cat", ". . .", "no\xa0break"]


def encoded(words, matrix, form):
    header = b"" if form == "glove" else b"%d %d\n" % matrix.shape
    if form in ("glove", "text"):
        rows = [" ".join(map(repr, row)).encode() + b" \r\n" for row in matrix.tolist()]
    else:
        rows = [row.astype("<f4").tobytes() + b"\n" * (form == "binary") for row in matrix]
    return header + b"".join(w.encode() + b" " + row for w, row in zip(words, rows, strict=True))


@pytest.mark.parametrize("header", ["", "3 2\n", "\ufeff3 2\r\n"])
def test_the_last_fields_are_the_numbers_with_or_without_a_header(write, header):
    vectors, _ = read_vectors(write("v.txt", header + AWKWARD), WORDS)
    assert vectors.words == WORDS
    np.testing.assert_allclose(vectors.matrix, [[0.1, 0.2], [0.3, 0.4], [0.5, 0.6]])


def test_only_the_commonest_and_the_needed_words_are_kept_and_lower_case_wins(write):
    file = write("v.txt", "The 1 1\nof 2 2\nzebra 3 3\nthe 4 4\nObama 5 5\nOBAMA 6 6\nOf 7 7\n")
    vectors, common = read_vectors(file, {"obama"}, commonest=2)
    assert (vectors.words, common) == (["the", "of", "obama"], 2)
    assert vectors.matrix[:, 0].tolist() == [4, 2, 5]


@given(
    words=st.lists(st.text("aé.1#", min_size=1, max_size=4), min_size=6, max_size=6, unique=True),
    matrix=arrays(np.float32, (6, 3), elements=st.floats(-9, 9, width=32)),
    form=st.sampled_from(["glove", "text", "binary", "binary without line ends"]),
    zipped=st.booleans(),
)
def test_every_format_gives_the_same_vectors(tmp_path_factory, words, matrix, form, zipped):
    file, content = tmp_path_factory.getbasetemp() / "vectors", encoded(words, matrix, form)
    file.write_bytes(gzip.compress(content) if zipped else content)
    vectors, _ = read_vectors(file, words[::2])
    assert (vectors.words, vectors.matrix.tolist()) == (words[::2], matrix[::2].tolist())


def test_a_binary_vector_can_straddle_two_reads(write, monkeypatch):
    monkeypatch.setattr(vector_files, "_BUFFER", 64)
    words, matrix = list(map(str, range(50))), np.arange(150, dtype=np.float32).reshape(50, 3)
    vectors, _ = read_vectors(write("v.bin", encoded(words, matrix, "binary")), words)
    assert vectors.matrix.tolist() == matrix.tolist()


BINARY = encoded(["cat", "dog"], np.ones((2, 3)), "binary")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("cat 1 2\ndog 1\n", "line 2: .*not a word and 2 numbers"),
        ("dog 1 2\ncat 1 x\n", "line 2: the vector of 'cat' is not all finite"),
        ("cat 1 nan\n", "line 1: the vector of 'cat' is not all finite"),
        ("3 2\ncat 1 2\n", "the last 2 of its vectors are missing"),
        ("dog 1 2\n", "none of the treebank's words"),
        ("", "none of the treebank's words"),
        ("some prose\n", "line 1: .*not a word and its numbers"),
        (BINARY[:-4], "not a word and 3 numbers"),
        (gzip.compress(BINARY, mtime=0)[:-9], "not a whole gzip file"),
    ],
)
def test_a_bad_file_is_named(write, content, message):
    with pytest.raises(InputError, match=f"vectors.*{message}"):
        read_vectors(write("vectors", content), {"cat"})


@given(start=st.sampled_from([b"", b"2 2\ncat ", b"\x1f\x8b", b"cat 1 2\n"]), junk=st.binary())
def test_any_bytes_give_finite_vectors_or_an_input_error(tmp_path_factory, start, junk):
    file = tmp_path_factory.getbasetemp() / "junk"
    file.write_bytes(start + junk)
    with suppress(InputError):
        assert np.isfinite(read_vectors(file, {"cat"}, commonest=5)[0].matrix).all()
