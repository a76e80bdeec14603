"""What runs in `nlp(text)`."""
