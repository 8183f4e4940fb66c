"""CrowdFlower's formats: job.py writes a job, and report.py reads its full report."""
