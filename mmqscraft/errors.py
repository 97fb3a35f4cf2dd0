"""The one error type for anything that the user can mend."""


class UserError(Exception):
    """Its message names the file and the cause, in one line."""


def reason(error: BaseException) -> str:
    """The first line of a library's error, without the path that our own message gives."""
    text = getattr(error, 'strerror', None) or str(error).strip() or type(error).__name__
    return text.splitlines()[0]
