"""Stored replies, request files and result files."""

from structjson.batch.reading import parse_batch

__all__ = ["parse_batch"]
