import re


def read_table(text):
    """A table that a command printed: its rows by their first cell, each with its cells by column."""
    lines = [re.split(r" {2,}", line.strip()) for line in text.splitlines()]
    return {cells[0]: dict(zip(lines[0], cells, strict=True)) for cells in lines[2:]}
