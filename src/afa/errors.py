"""Failures that a user can mend. The command prints their message without a traceback."""


class AfaError(Exception):
    """A failure whose message names the cause."""


class InputError(AfaError):
    """A file or a value that cannot be used. A batch records it and goes on."""


class SetupError(AfaError):
    """A fault of the installation, such as missing models. No input is to blame, so a batch stops."""


class UnavailableError(AfaError):
    """A figure that these data cannot give. The message is the reason."""
