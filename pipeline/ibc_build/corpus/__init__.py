"""From a user's corpus to documents, sentences and words.

readers.py reads the documents, through a file for each format. sides.py says which side each is
on, repair.py cleans their text, and sentences.py splits it.
"""
