"""Simulated workers, who test the plumbing and forecast what a budget will buy.

Start with crowd.py, which sends workers to a job: crowdflower_run.py or server_run.py. Their
answers are no evidence of accuracy, and are marked as simulated wherever they go.
"""
