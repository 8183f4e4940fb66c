import numpy as np

from ibc_build.selection.bigrams import Occurrences
from ibc_build.selection.status_bigrams import status_bigrams


def test_a_bigram_of_one_status_goes_however_rare_it_is():
    on_first_side, governs = np.arange(40) < 20, np.arange(40) % 20 < 10
    uses = Occurrences(sentence=np.array([0, 10, 11, 12]), bigram=np.array([0, 0, 1, 1]))
    bigrams = ["living wage", "señor rajoy"]
    assert status_bigrams(bigrams, uses, on_first_side, governs) == {"señor rajoy"}
