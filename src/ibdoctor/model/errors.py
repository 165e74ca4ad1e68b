"""The error that users see."""


class InputError(Exception):
    """The request cannot be carried out. The message names the cause, and what to do."""
