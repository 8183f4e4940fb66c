"""From documents to sentences, words, lexicon hits and sticky bigrams."""
