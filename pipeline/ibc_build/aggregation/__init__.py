"""From workers' judgments to labels.

Start with `label_tasks` in labelling.py. judgments.py describes the table of answers, and
worker_scores.py decides whose answers count. majority_vote.py and dawid_skene.py are the two ways
of voting, and agreement.py is Krippendorff's alpha.
"""
