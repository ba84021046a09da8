"""Text as Python holds it, and as the engine does: one character for each UTF-8 byte."""


def encode(text: str) -> str:
    return text if text.isascii() else text.encode("utf-8", "surrogateescape").decode("latin-1")


def decode(string: str, errors: str = "surrogateescape") -> str:
    """By default each invalid byte becomes a surrogate, which `encode` restores."""
    return string if string.isascii() else string.encode("latin-1").decode("utf-8", errors)
