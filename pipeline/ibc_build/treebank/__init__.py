"""Tokens, constituency trees, labelled sentences, and the files that hold them.

Start with trees.py, and then sentence.py, where labels spread through a tree. tree_arrays.py does
the same for a whole study at once.
"""
