import os
import subprocess
import sys

import numpy as np
import onnxruntime
import pandas as pd
import pytest

from ibc_build.io.files import bundled
from ibc_build.selection import ranker
from ibc_build.selection.ranker import fingerprint, rank

WEIGHTS = bundled("data", "ranker/ranker.onnx")
LIBERAL = [
    "Corporations pocket record profits while their workers cannot earn a living wage.",
    "Health care is a human right, and nobody should go bankrupt for falling ill.",
]
CONSERVATIVE = [
    "Big government and high taxes are crushing the entrepreneurs who create our jobs.",
    "Law-abiding citizens have a right to own guns, and bureaucrats must not take it away.",
]
NEUTRAL = [
    "I am grateful to the Minister, whom I know to be a man of great integrity.",
    "The committee will meet on Tuesday to hear evidence about the tax bill.",
    "We mourn the victims of this terrible storm.",
]
TEXTS = LIBERAL + CONSERVATIVE + NEUTRAL


def test_both_sides_score_high_and_courtesy_or_a_mere_topic_scores_low():
    assert rank(LIBERAL + CONSERVATIVE).probability.min() > 0.7
    assert rank(NEUTRAL).probability.max() < 0.2


def test_vectors_are_close_for_similar_meanings_even_outside_politics():
    vectors = rank(["The film was dull.", "What a boring movie.", "The soup was cold."]).vectors
    assert vectors.dtype == np.float32
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.2


def test_the_last_dimension_tells_loaded_wording_from_plain():
    plain = "The council postponed its decision on the stadium until June."
    loaded = "The spineless council ducked its decision on the ludicrous stadium yet again."
    vectors = rank([plain, loaded]).vectors
    assert vectors[0, -1] < 0 < vectors[1, -1]


@pytest.mark.parametrize("cores", [1, 4])
def test_a_score_depends_on_neither_other_sentences_nor_the_cores(cores, monkeypatch):
    alone = [rank([text]) for text in TEXTS]
    monkeypatch.setattr(os, "process_cpu_count", lambda: cores)
    monkeypatch.setattr(ranker, "_BATCH", 3)
    together = rank(TEXTS)
    assert together.probability.tolist() == [each.probability[0] for each in alone]
    assert np.array_equal(together.vectors, [each.vectors[0] for each in alone])


def test_case_does_not_matter():
    assert np.ptp(rank([LIBERAL[0], LIBERAL[0].lower(), LIBERAL[0].upper()]).probability) == 0


def test_a_long_text_is_judged_by_its_beginning():
    opening = " ".join(NEUTRAL * 5)
    assert np.ptp(rank([opening, opening + " Cut taxes now!" * 100_000]).probability) == 0


@pytest.mark.parametrize("text", ["", " \n", "\0", "[PAD]", "减税 🙂", "a" * 10_000])
def test_text_without_english_words_scores_low(text):
    probability, vectors = rank([text])
    assert 0 <= probability[0] < 0.5
    assert np.isfinite(vectors).all()


def test_no_sentences_give_empty_arrays():
    assert [array.shape for array in rank([])] == [(0,), (0, ranker.DIMENSIONS)]


def test_the_fingerprint_follows_the_weights(tmp_path, monkeypatch):
    before, other = fingerprint(), tmp_path / "other.onnx"
    other.write_bytes(b"other weights")
    monkeypatch.setattr(ranker, "_weights", other)
    assert fingerprint() != before


def test_the_model_is_small_and_has_no_output_for_which_side():
    assert WEIGHTS.stat().st_size < 25e6
    outputs = onnxruntime.InferenceSession(WEIGHTS).get_outputs()
    assert [output.name for output in outputs] == ["probability", "vector"]


def test_onnx_runtime_is_loaded_only_to_rank_and_pytorch_never():
    program = """
import sys
from ibc_build.selection.ranker import rank
assert "onnxruntime" not in sys.modules
rank(["Taxes rose."])
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_labels_hold_no_text_and_keep_canada_out_of_training():
    labels = pd.read_csv(bundled("data", "ranker/labels.csv"))
    assert list(labels) == ["id", "corpus", "part", "label", "second", "candidate"]
    assert labels["id"].is_unique
    assert set(labels["label"]) == {"liberal", "conservative", "unsure", "neutral"}
    assert set(labels.query("part == 'train'")["corpus"]) == {"sotu", "convote"}
