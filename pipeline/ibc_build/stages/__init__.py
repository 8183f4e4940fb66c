"""Layer 3: the stages, which join methods to a study and never import each other."""
