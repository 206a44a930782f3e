"""Prints tables one row at a time, and whether targets are met."""

import statistics
from collections.abc import Mapping

from .timing import Timing


class Table:
    def __init__(self, title: str, *headings: str) -> None:
        self.widths = [max(len(heading), 7) for heading in headings[1:]]
        print(f"\n{title}")
        self.print_row(*headings)

    def print_row(self, name: str, *cells: str) -> None:
        print(name.ljust(32), *map(str.rjust, cells, self.widths), sep="  ", flush=True)


def format_milliseconds(timing: Timing | None) -> str:
    return f"{timing.seconds * 1000:.1f}" if timing else "fails"


def format_megabytes(timing: Timing | None) -> str:
    return "/".join(f"{peak:.0f}" for peak in timing.peak_megabytes) if timing else "-"


def _print_target_status(is_met: bool, text: str) -> None:
    print(f"{'met   ' if is_met else 'MISSED'}  {text}", flush=True)


def check_mean_at_least(metric: str, ratios: Mapping[str, float], target: float) -> None:
    if ratios:
        mean = statistics.geometric_mean(ratios.values())
        _print_target_status(
            mean >= target, f"{metric}: {mean:.1f} as a geometric mean of {len(ratios)}; the target is {target:g}"
        )


def _check_each(metric: str, values: Mapping[str, float], target: float, sign: int) -> None:
    ranked = sorted(values, key=lambda name: sign * values[name])
    misses = [name for name in ranked if sign * values[name] < sign * target]
    if worst_values := ", ".join(f"{values[name]:.3g} ({name})" for name in misses or ranked[:1]):
        _print_target_status(not misses, f"{metric}: worst {worst_values}; the target is {target:g}")


def check_each_at_least(metric: str, values: Mapping[str, float], target: float) -> None:
    _check_each(metric, values, target, 1)


def check_each_at_most(metric: str, values: Mapping[str, float], target: float) -> None:
    _check_each(metric, values, target, -1)
