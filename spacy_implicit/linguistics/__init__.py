"""Functions of text and spans: layout, sentences, words and features."""
