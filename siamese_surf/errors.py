"""Errors that the user can act on. The command line prints them as one line."""


class SiameseSurfError(Exception):
    """Bad input or a missing resource; the message names the cause."""


class ImageError(SiameseSurfError):
    """One image cannot be read. Work on many images skips it and goes on."""
