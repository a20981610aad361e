"""The way in to Word files. python-docx is slow to import, and scoring never needs it."""

from importlib import import_module


def word_file(markup: str, footer: str = "") -> bytes:
    """A page from `render`, with the elements of `page.html`. Its pictures must be PNG."""
    content: bytes = import_module("labimbalance._display._word_writer").as_word(markup, footer)
    return content
