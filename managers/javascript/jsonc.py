"""JSON with comments, as Bun and Deno write it."""

import pyjson5

from ..common.shapes import Table


def jsonc(text: str) -> Table:
    """Return the object of a JSON file that may have comments."""
    try:
        data = pyjson5.decode(text) if text.strip() else {}
    except pyjson5.Json5DecoderException as error:
        raise ValueError(error.message) from None  # its own text holds all that it had read
    if not isinstance(data, dict):
        raise ValueError("it is not a JSON object")
    return data
