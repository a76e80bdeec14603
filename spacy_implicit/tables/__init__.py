"""Streams the rows of CSV, TSV, Excel, JSON Lines and Parquet files, as people save them."""

from .columns import Row, find_column, is_blank
from .formats import TABLE_FORMATS, read_rows, suffix_of

__all__ = ["TABLE_FORMATS", "Row", "find_column", "is_blank", "read_rows", "suffix_of"]
