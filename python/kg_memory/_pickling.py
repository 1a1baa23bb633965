"""What a pickled database comes back as."""

from pathlib import Path

from . import _native

_OPENED: dict[tuple[Path, float], _native.Database] = {}


def reopen(path: Path, timeout: float) -> _native.Database:
    """One database for all the tasks that a worker gets, so that each need not read its memory afresh."""
    if (path, timeout) not in _OPENED or _OPENED[path, timeout].closed:
        # A file that has gone is an error here, and not one to make.
        path.stat()
        _OPENED[path, timeout] = _native.open(path, timeout)
    return _OPENED[path, timeout]
