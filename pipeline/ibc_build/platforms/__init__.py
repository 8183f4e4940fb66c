"""The file formats of CrowdFlower, Label Studio and Prolific.

uploads.py writes tasks for a platform, and reports.py reads the judgments that come back.
"""
