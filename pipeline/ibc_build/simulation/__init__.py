"""Simulated workers, who test the plumbing and forecast what a budget will buy.

Start with crowd.py. Their answers are no evidence of accuracy, and are marked wherever they go.
"""
