"""Triage: learning from a researcher's labels which candidates take no side.

dualist.py is the model, labels.py reads and writes triage.csv, and page.py asks for labels.
"""
