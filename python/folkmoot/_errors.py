"""What can go wrong."""


class FolkmootError(Exception):
    """The base of Folkmoot's errors."""


class InputError(FolkmootError, ValueError):
    """Something given is at fault. The message says where, and what would fix it."""


class RunError(FolkmootError, OSError):
    """The machine failed, as when a disk is full or a state file is in use."""
