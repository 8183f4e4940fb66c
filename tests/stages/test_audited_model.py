import shutil

from planted import parliament

import ibc_build as ibc


def test_another_studys_candidates_do_not_pass_for_a_models_training_data(new_study, tmp_path):
    """The model has learnt from every speaker, so it cannot be shown to hold on new ones."""

    def speeches(**more):
        corpus = parliament(side=0.2, words=12, seats=(8, 8), **more)
        return corpus.assign(text="Evil " + corpus["text"])

    other = ibc.Study(tmp_path / "other")
    ibc.select(new_study, speeches().query("ruling == 'liberal'"))
    ibc.train(new_study, labels="side", model="lr1", held_out=0)
    ibc.select(other, speeches(returning=False, seed=1))
    shutil.copytree(new_study.models, other.models)
    found = ibc.audit(other, speeches(seed=2), government_column="ruling", model="lr1").model_test
    assert (found.verdict.name, found.known_speakers) == ("inconclusive", 16)
