"""A progress bar on stderr."""

import sys
from collections.abc import Iterator, Sequence
from typing import TypeVar

_WIDTH = 30
Item = TypeVar("Item")


def with_progress(items: Sequence[Item]) -> Iterator[Item]:
    def show(done: int, end: str) -> None:
        filled = "#" * (_WIDTH * done // len(items))
        print(f"\r[{filled:{_WIDTH}}] {done}/{len(items)}", end=end, file=sys.stderr, flush=True)

    for done, item in enumerate(items):
        show(done, "")
        yield item
    show(len(items), "\n")
