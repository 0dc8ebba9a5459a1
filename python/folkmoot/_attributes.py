"""Objects on which an assignment never passes for a change that it did not make."""

import inspect


class Guarded:
    """Refuses assignments, but to a property that can be set or a private name.

    A subclass of the user's may have attributes of its own.
    """

    def __setattr__(self, name: str, value: object) -> None:
        kind = type(self)
        can_be_set = getattr(getattr(kind, name, None), "fset", None) is not None
        if not (can_be_set or name.startswith("_") or _is_users_own(kind, name)):
            raise AttributeError(
                f"assigning `{name}` would not change this {kind.__name__}; "
                "make a new one"
            )
        super().__setattr__(name, value)


def _is_users_own(kind: type, name: str) -> bool:
    ours = next(
        base for base in kind.__mro__ if base.__module__.startswith("folkmoot.")
    )
    is_ours = hasattr(ours, name) or name in inspect.signature(ours).parameters
    return kind is not ours and not is_ours
