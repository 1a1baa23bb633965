"""Progress and notes of a long call."""

import sys
import warnings
from collections.abc import Callable
from typing import Any, TypeAlias

Progress: TypeAlias = bool | Callable[[float], object] | None

QUIET_SECONDS = 0.5


class Watch:
    """Hears from the native code, on the caller's thread."""

    def __init__(self, label: str, progress: Progress, threads: int | None) -> None:
        if progress is None:
            progress = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        if not isinstance(progress, bool) and not callable(progress):
            raise TypeError(f"progress must be a bool, a function or None, not {type(progress).__name__}")
        self.label = label
        self.wanted = progress
        self.threads = threads
        self.bar: Any = None

    def progress(self, share: float) -> None:
        if callable(self.wanted):
            self.wanted(share)
        elif self.wanted:
            if self.bar is None:
                # Importing tqdm takes longer than many whole calls.
                from tqdm import tqdm

                layout = "{desc} {bar} {percentage:3.0f}%  {remaining} left"
                self.bar = tqdm(
                    desc=self.label, total=1000, miniters=0, bar_format=layout, leave=False, delay=QUIET_SECONDS
                )
            self.bar.update(round(1000 * share) - self.bar.n)

    def note(self, message: str) -> None:
        warnings.warn(message, stacklevel=3)

    def __enter__(self) -> "Watch":
        return self

    def __exit__(self, *_: object) -> None:
        if self.bar is not None:
            self.bar.close()
