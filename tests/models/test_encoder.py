import pickle
import platform
import shutil
import sys

import numpy as np
import pytest
from treebanks import plain_rows, row, saved

import ibc_build as ibc
from ibc_build.models import encoder
from ibc_build.models.registry import load_model
from ibc_build.treebank.trees import Span, flat

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "back", "the", "union", "market", "##s"]
on_x86 = pytest.mark.skipif(
    platform.machine() not in ("x86_64", "AMD64"), reason="only x86 predicts in integers"
)


@pytest.fixture(scope="module")
def transformer(encoder_extra):
    from ibc_build.models import transformer

    return transformer


@pytest.fixture(scope="module")
def encoder_extra(require):
    require("torch")
    require("transformers")


@pytest.fixture(scope="module", params=["bert", "t5"])
def tiny(request, encoder_extra, tmp_path_factory):
    """The folder of an untrained transformer with two layers and 32 positions."""
    import transformers

    folder = tmp_path_factory.mktemp("tiny")
    transformers.set_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(
        request.param, vocab_size=len(WORDS), max_position_embeddings=32, **sizes
    )
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    transformers.BertTokenizer({word: i for i, word in enumerate(WORDS)}).save_pretrained(folder)
    return folder


def test_a_span_covers_the_pieces_of_its_words(transformer, tiny):
    classifier = transformer.SpanClassifier.pretrained(tiny, 2)
    spans = [Span(0, 1), Span(1, 2), Span(1, 4)]
    pieces = classifier._split(transformer.Passage(["The", "unions", ",", "back"], spans))
    found = [[WORDS[i] for i in pieces.ids[start:end]] for start, end in pieces.spans]
    assert found == [["the"], ["union", "##s"], ["union", "##s", "[UNK]", "back"]]


def test_the_transformer_alone_learns_a_phrase_against_its_sentence(transformer, tiny):
    classifier, spans = transformer.SpanClassifier.pretrained(tiny, 2), [Span(0, 3), Span(2, 3)]
    passages = [
        transformer.Passage(["back", "the", "union"], spans, np.eye(2)),
        transformer.Passage(["back", "back", "the"], spans[:1], np.eye(2)[:1]),
    ]
    classifier.fine_tune([passages] * 60, np.random.default_rng(0))
    assert classifier.scores(passages).argmax(axis=1).tolist() == [0, 1, 0]


def test_a_saved_encoder_is_whole_and_labels_every_node(new_study, tiny, tmp_path):
    source = shutil.copytree(tiny, tmp_path / "source")
    odd = [
        row(98, "\u200b", "union", "left", "neutral"),
        row(99, "x-" * 40, "market", *["right"] * 2),
    ]
    file = saved(tmp_path, plain_rows() + odd)
    assert ibc.train(new_study, file, model="encoder", encoder=source, held_out=0.2).accuracy == 1
    shutil.rmtree(source)
    trees = [sentence.tree for sentence in ibc.read_treebank(file)]
    first, second = (load_model(new_study.models / "encoder")[0].predict(trees) for _ in range(2))
    for tree, nodes, again in zip(trees, first, second, strict=True):
        assert list(nodes) == tree.spans()
        np.testing.assert_allclose(np.sum(list(nodes.values()), axis=1), 1, rtol=1e-5)
        np.testing.assert_array_equal(list(nodes.values()), list(again.values()))
    assert ibc.predict(new_study, "encoder", []).sentences == []


def test_a_folder_without_a_model_is_refused(new_study, encoder_extra, tmp_path):
    with pytest.raises(ibc.InputError, match=r"cannot load the encoder .* Give --encoder"):
        ibc.train(new_study, saved(tmp_path, plain_rows()), model="encoder", encoder=tmp_path)


def test_without_the_extra_the_error_says_how_to_install_it(new_study, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ibc.InputError, match=r"pip install '\.\[encoder\]'"):
        ibc.evaluate(new_study, saved(tmp_path, plain_rows()), models="encoder")
    assert not new_study.evaluation.exists()


@on_x86
def test_integers_do_not_overflow_and_ignore_the_rest_of_the_batch(encoder_extra):
    import torch

    from ibc_build.models.quantization import IntegerLinear

    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(64, 8).requires_grad_(False), torch.randn(5, 64)
    layer.weight[0], inputs[1, 1:] = 0.1, 3  # The largest sums
    layer.weight[1], inputs[0] = 0, 0  # No range
    rounded = IntegerLinear(layer)
    error = (rounded(inputs) - layer(inputs)).abs()
    assert (error <= 0.01 * inputs.abs() @ layer.weight.abs().T + 1e-6).all()
    assert torch.equal(rounded(inputs)[3:], rounded(inputs[3:]))


@on_x86
@pytest.mark.parametrize("tiny", ["mpnet"], indirect=True)
def test_close_calls_are_made_in_floats(new_study, transformer, tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(transformer, "_has_fast_bfloat16", lambda device: False)
    monkeypatch.setattr(transformer.SpanClassifier, "gains_from_integers", True)
    file = saved(tmp_path, plain_rows())
    ibc.train(new_study, file, model="encoder", encoder=tiny, iterations=20)
    model, _ = load_model(new_study.models / "encoder")
    trees = [sentence.tree for sentence in ibc.read_treebank(file)] + [flat(["back", "back"])]

    def roots(model):
        return np.array([n[t.span][0] for t, n in zip(trees, model.predict(trees), strict=True)])

    model.predict(trees)
    sent_to_dask = pickle.loads(pickle.dumps(model))
    with monkeypatch.context() as patch:
        patch.setattr(transformer.SpanClassifier, "gains_from_integers", False)
        exact = roots(model)
    leads = np.abs(2 * exact - 1)
    monkeypatch.setattr(encoder, "CLOSE_CALL", (leads[-1] + leads[:-1].min()) / 2)
    errors = np.abs(roots(sent_to_dask) - exact)
    assert errors[-1] < 2e-7 < errors[:-1].max() < 0.01
