"""From workers' judgments to labels.

judgments.py describes the table of answers. worker_scores.py decides whose answers count,
majority_vote.py and dawid_skene.py turn those into labels, and agreement.py is Krippendorff's
alpha.
"""
