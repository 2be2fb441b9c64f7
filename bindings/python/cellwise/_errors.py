"""What Cellwise raises."""


class Error(Exception):
    """The base of every error of Cellwise's."""


class UserError(Error):
    """A mistake in the caller's program or data. The device stays usable."""


class CompileError(UserError):
    """Something that a kernel cannot hold."""

    # The message without the place in the code.
    reason = ''


class ArgumentError(UserError, TypeError, ValueError):
    """A wrong argument, shape, option or file."""


class IndexOutOfRange(ArgumentError, IndexError):
    """An index that an Array does not have."""


class NoContents(ArgumentError):
    """A read of an array that a pipeline has only recorded."""


class KernelFault(UserError):
    """A cell has failed. Reading the kernel's result, or one computed from it, raises this."""


class DeviceError(Error):
    """A device that is missing, out of memory, lost, or unable to do what was asked of it."""


class Cancelled(Error):
    """A call that its option `stop` has ended. It has changed no array."""


class InternalError(Error):
    """A bug in Cellwise."""


class PrecisionWarning(UserWarning):
    """A device without float64 computes a kernel's Python floats in float32."""


def spelled(value: object) -> str:
    """For a message. Python refuses to print an int of over 4,300 digits, even inside a tuple."""
    try:
        return str(value)
    except ValueError:
        return '<thousands of digits>'
