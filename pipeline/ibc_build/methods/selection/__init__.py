"""Finding candidates in a corpus of any size (Iyyer et al. 2014, section 3.1.1)."""
