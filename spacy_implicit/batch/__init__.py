"""Files of documents to files of relations."""
