"""CrowdFlower's formats: the job that goes up, and the full report that comes back."""
