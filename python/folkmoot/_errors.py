"""What can go wrong. The messages are the command line's, so `--loss-bound` in one means `loss_bound=`."""


class FolkmootError(Exception):
    """The base of Folkmoot's errors."""


class InputError(FolkmootError, ValueError):
    """Something that was given is at fault. The message says where, and what would mend it."""


class RunError(FolkmootError, OSError):
    """The machine failed, as when a disk is full or a state file is in use."""
