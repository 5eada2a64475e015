"""Turn what was measured into speed-ups, and find every loss."""

from collections.abc import Iterator
from statistics import geometric_mean
from typing import Any

from .peers import NARROW, NEWEST

ANY_PEER = None
RATIOS = {  # name: the family, the action, and the peers of which the fastest counts
    "et_fit": ("ET", "fit", ["scikit-learn"]),
    "et_fit_newest": ("ET", "fit", [NEWEST]),
    "et_fit_others": ("ET", "fit", ["intelex", "wlearn-rf"]),
    "rf_fit": ("RF", "fit", ["scikit-learn"]),
    "rf_fit_newest": ("RF", "fit", [NEWEST]),
    "rf_fit_fastest": ("RF", "fit", ANY_PEER),
    "predict": ("ET", "predict", ["scikit-learn"]),
    "predict_fastest": ("ET", "predict", ANY_PEER),
    "rf_predict": ("RF", "predict", ["scikit-learn"]),
    "rf_predict_fastest": ("RF", "predict", ANY_PEER),
}


def _times(contest: dict[str, Any], action: str, ours: str = "mini_et") -> dict[str, float]:
    """The best time of each peer, and of one build of mini_et under that name."""
    times = {library: min(found[action]) for library, found in contest.items() if action in found}
    builds = {library: times.pop(library) for library in ("mini_et", NARROW)}
    return times | {"mini_et": builds[ours]}


def _overall(each: dict[str, float]) -> dict[str, Any]:
    if not each:
        return {}
    worst = min(each, key=each.get)
    return {"mean": geometric_mean(each.values()), "least": each[worst], "worst": worst}


def speed_ups(shapes: dict[str, Any], ours: str) -> dict[str, Any]:
    summary = {}
    for ratio, (family, action, rivals) in RATIOS.items():
        each = {}
        for name, shape in shapes.items():
            times = _times(shape[family], action, ours)
            own = times.pop("mini_et")
            if theirs := [times[peer] for peer in rivals or times if peer in times]:
                each[name] = min(theirs) / own
        summary[ratio] = _overall(each) | {"each": each}
        for group, held in ("tuned", False), ("held_out", True):
            some = {name: each[name] for name in each if shapes[name]["held_out"] == held}
            summary[ratio][group] = _overall(some)
    return summary


def _comparisons(results: dict[str, Any]) -> Iterator[tuple[str, str, str, dict[str, float]]]:
    """What was compared, on which problem and in what unit, with each library's cost."""
    for name, shape in results["shapes"].items():
        for family in "ET", "RF":
            for action in "fit", "predict":
                yield f"{family} {action}", name, "s", _times(shape[family], action)
    for name, calls in results.get("calls", {}).items():
        yield from ((call, name, "s", times) for call, times in calls.items())
    for call, times in results.get("start_up", {}).items():
        yield call, "200 x 5", "s", times
    for section, unit in ("memory", "MB"), ("pickle", "bytes"):
        yield from ((section, name, unit, cost) for name, cost in results.get(section, {}).items())


def losses(results: dict[str, Any]) -> list[dict[str, Any]]:
    """Every comparison in which some peer costs less than mini_et, the worst first."""
    found = []
    for what, name, unit, cost in _comparisons(results):
        peer = min(cost, key=cost.get)
        if cost[peer] < cost["mini_et"]:
            costs = {"ours": cost["mini_et"], "theirs": cost[peer], "unit": unit}
            found.append({"what": what, "problem": name, "peer": peer} | costs)
    return sorted(found, key=lambda loss: loss["theirs"] / loss["ours"])


def summarise(results: dict[str, Any]) -> dict[str, Any]:
    return {
        "speed_up": speed_ups(results["shapes"], "mini_et"),
        "speed_up_narrow": speed_ups(results["shapes"], NARROW),
        "losses": losses(results),
    }
