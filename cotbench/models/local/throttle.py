"""How far a batch is held back after running out of memory."""

_FIRST_PATIENCE = 8


class Throttle:
    """Halves a batch when memory runs out, and doubles it again after a calm spell.

    A shortage may pass, as when another program ends. One that returns is waited out longer.
    """

    def __init__(self) -> None:
        self._halvings = self._calm = 0
        self._patience, self._has_eased = _FIRST_PATIENCE, False

    def of(self, full: int, least: int = 1) -> int:
        return max(full >> self._halvings, min(least, full))

    def tighten(self) -> None:
        self._patience *= 4 if self._has_eased else 1
        self._halvings, self._calm, self._has_eased = self._halvings + 1, 0, False

    def eases(self) -> bool:
        """Note work that went well, and return whether the batch may now double."""
        self._calm += 1
        if not self._halvings or self._calm < self._patience:
            return False
        self._halvings, self._calm, self._has_eased = self._halvings - 1, 0, True
        return True
