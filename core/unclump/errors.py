"""The ways in which a job ends early on purpose."""


class UnclumpError(Exception):
    """Input that cannot be used. The message is one line for the user, and names the cause."""


class FolderTaken(UnclumpError):
    """A folder holds results that only the user may choose to overwrite."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the job that called it."""
