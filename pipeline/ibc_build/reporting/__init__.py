"""What a study shows to others: tables, charts, drawn trees and the released dataset.

Start with tables.py, which the report and the dataset card share.
"""
