"""The errors of work with the model."""


class GaveUp(Exception):
    """A worker ends with no result. The message says why, as a clause."""


class NoAnswer(GaveUp):
    """The conversation ran its course, so playing it again would end the same way."""


class RejectedClaim(Exception):
    """A claim or a tool call of the model is wrong. The message goes back to the model."""
