"""From a user's corpus to documents, sentences and words.

readers.py reads the documents, sides.py says which side each is on, and sentences.py splits them.
"""
