"""How long work tells the user what it is doing."""

import sys


class Observer:
    """Hears how a run is going. Subclass it to draw progress."""

    def announce(self, message: str) -> None:
        print(message, file=sys.stderr)

    def advance(self, step: str, done: int, total: int) -> None:
        pass
