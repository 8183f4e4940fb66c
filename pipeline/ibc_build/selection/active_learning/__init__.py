"""Triage: learning from a researcher's labels which candidates take no side.

features.py turns sentences into vectors, and classifier.py learns from the labelled ones.
dualist.py adds labelled words and chooses the questions, which page.py asks. labels.py reads and
writes the labels, and scoring.py applies them to the draw of tasks.
"""
