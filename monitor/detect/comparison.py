"""Did it change?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from monitor.detect.delta import Delta, diff_lines
from monitor.detect.strategies import Strategy
from monitor.detect.verdict import Reason, Verdict
from monitor.extract.content import Content


@dataclass(frozen=True)
class Past:
    seen: Content  # at the last good check
    reported: Content  # at the last alert, or the baseline
    memory: Mapping[str, Any] = field(default_factory=dict)


def compare(strategies: Sequence[Strategy], past: Past, new: Content) -> Verdict:
    since_seen = diff_lines(past.seen, new)
    if not since_seen:
        return Verdict(Reason.SAME)
    recent = _narrow(since_seen, strategies)
    if not recent:
        return Verdict(Reason.FILTERED, "the change is of a kind that `only` or `ignore_order` leaves out")
    accumulated = recent
    if any(strategy.cumulative for strategy in strategies) and past.reported != past.seen:
        accumulated = _narrow(diff_lines(past.reported, new), strategies)
        if not accumulated:
            return Verdict(Reason.BELOW_THRESHOLD, "nothing to report since the last alert")
    for strategy in strategies:
        if objection := strategy.objection(accumulated if strategy.cumulative else recent):
            return Verdict(Reason.BELOW_THRESHOLD if strategy.cumulative else Reason.FILTERED, objection)
    return Verdict(Reason.CHANGED, delta=accumulated)


def _narrow(delta: Delta, strategies: Sequence[Strategy]) -> Delta:
    """A line that only moved was neither added nor removed, so `only` ignores order too."""
    sides = {strategy.only for strategy in strategies if strategy.only}
    if sides or any(strategy.ignore_order for strategy in strategies):
        delta = delta.without_moves()
    for side in sides:
        delta = delta.only(side)
    return delta
