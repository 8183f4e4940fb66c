"""A study on disk: its folder, its settings, and the provenance of each output.

Start with folder.py. Only stages may import its `Study`: the other packages take
tables and settings. migrations.py converts what earlier releases saved.
"""
