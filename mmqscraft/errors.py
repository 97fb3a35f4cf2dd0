"""The one error type for anything that the user can mend."""

from collections.abc import Iterator
from contextlib import contextmanager


class UserError(Exception):
    """Its message names the file and the cause, in one line. `argument` is the keyword of the input at fault."""

    argument: str | None = None


@contextmanager
def blaming(argument: str) -> Iterator[None]:
    """Ties the block's errors to one input, unless an inner block has tied them to another."""
    try:
        yield
    except UserError as error:
        error.argument = error.argument or argument
        raise


def reason(error: BaseException) -> str:
    """The first line of a library's error, without the path that our own message gives."""
    text = getattr(error, 'strerror', None) or str(error).strip() or type(error).__name__
    return text.splitlines()[0]


def is_out_of_memory(error: Exception) -> bool:
    """OpenCV and torch tell it only in words."""
    words = 'Insufficient memory', "can't allocate memory", 'bad_alloc'
    return isinstance(error, MemoryError) or any(each in str(error) for each in words)
