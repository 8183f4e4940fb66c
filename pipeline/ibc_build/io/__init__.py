"""Reading and writing: text, tables, templates and web pages.

tables.py reads every table that a user gives. files.py writes every file, atomically.
"""
