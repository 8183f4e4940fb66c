"""What workers are asked: which sentences, which phrases of each, and the gold among them.

Start with paths.py, which picks a sentence's phrases (Iyyer et al. 2014, section 3.2.1).
"""
