"""Tests for the government and opposition confound (Hirst, Riabinin and Graham 2010).

Start with experiments.py, which has the paper's tables. verdict.py draws the conclusion.
"""
