"""From workers' judgments to labels.

Start with `label_tasks` in labelling.py. judgments.py describes the table of answers, and
assessment.py decides whose answers count: by gold (worker_scores.py), by the other workers' answers
(disagreement.py) and, for a language model, by alt_test.py. majority_vote.py, scales.py and
dawid_skene.py are the ways of voting, and agreement.py is Krippendorff's alpha.
labelled_trees.py puts the labels on the trees, and results.py makes all that `aggregate` writes.
table_vote.py is the same for `vote`.
"""
