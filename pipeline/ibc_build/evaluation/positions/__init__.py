"""Where each group of texts stands, and how sure that is.

pooling.py averages a model's scores, from_sides.py learns from authors' sides alone, and
corrected.py joins a model with people's answers. Each gives a table of `position`, `low` and
`high` by group. outside.py compares such a table with scores from elsewhere.
"""
