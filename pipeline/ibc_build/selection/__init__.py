"""Finding the sentences that are worth annotating (Iyyer et al. 2014, section 3.1.1).

Start with the paper's two filters, lexicon.py and bigrams.py. screening.py and pool.py apply them
to a corpus of any size, and active_learning/ is triage.
"""
