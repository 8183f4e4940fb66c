"""Testing a model without flattering it.

examples.py reads the sentences, splitting.py divides them by author, and accuracy.py scores the
result.
"""
