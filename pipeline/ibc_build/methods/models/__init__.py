"""Models that label sentences and phrases."""
