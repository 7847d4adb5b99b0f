"""The one error that users are meant to see."""


class InputError(Exception):
    """Something that the user can mend. The message is one line: the file or camera, the cause and the remedy."""
