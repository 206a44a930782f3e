"""The exception and the warning of a conversion."""

from __future__ import annotations

import re
from dataclasses import dataclass

# The message of format_refusal() in lib/lower/refusals.c.
_REFUSAL_PATTERN = re.compile(r"line \d+: can't convert (\S+) \((\d+) times?(?:, (?:first )?in (.*?))?\): (.*)")


@dataclass(frozen=True)
class Refusal:
    """`count` uses of the Paddle op `op` that can't be converted for one reason. `scope` is that of the first."""

    op: str
    count: int
    scope: str
    reason: str


class ConversionError(RuntimeError):
    """No model was written. `refusals` is empty if the cause is not an op, such as a missing file."""

    @property
    def refusals(self) -> list[Refusal]:
        matches = map(_REFUSAL_PATTERN.fullmatch, str(self).split("\n"))
        return [Refusal(match[1], int(match[2]), match[3] or "", match[4]) for match in matches if match]

    @property
    def refused_ops(self) -> list[str]:
        """The distinct op names of `refusals`."""
        return list(dict.fromkeys(refusal.op for refusal in self.refusals))


class ConversionWarning(UserWarning):
    """A notice about a successful conversion, such as a raised opset."""
