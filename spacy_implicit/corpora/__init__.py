"""Corpus files to `Pair` records."""
