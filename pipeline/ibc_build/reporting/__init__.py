"""What a study shows to others: tables, charts, drawn trees and the released dataset.

Start with dataset_tables.py, which the report and the dataset card share.
"""
