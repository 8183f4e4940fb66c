"""Layer 2: the methods, which know nothing of a study's files."""
