"""The benchmark's bookkeeping, on made-up times."""

from functools import partial

import pytest

from benchmarks import clock, summary
from benchmarks.peers import NARROW


def test_a_race_runs_in_both_orders_and_does_not_repeat_a_very_long_run():
    order, cost = [], {"a": clock.ENOUGH, "b": clock.ENOUGH, "slow": clock.PATIENCE + 1}

    def run(name):
        order.append(name)
        return cost[name]

    clock.race({name: partial(run, name) for name in cost})
    assert order == ["a", "b", "slow", "b", "a"]


def shape(held_out, **peers):
    seconds = {"mini_et": 2, NARROW: 4} | peers
    contest = {k: {"fit": [9 * t, t], "predict": [1]} for k, t in seconds.items()}
    return {"ET": contest, "RF": contest, "held_out": held_out}


RESULTS = {
    "shapes": {
        "seen": shape(False, **{"scikit-learn": 32, "intelex": 1}),
        "fresh": shape(True, **{"scikit-learn": 8}),
    },
    "calls": {"seen": {"wins": {"mini_et": 1, "x": 2}, "loses": {"mini_et": 9, "x": 10, "y": 3}}},
    "start_up": {"start-up": {"mini_et": 1.1, "x": 1}},
}


def test_speed_ups_use_the_best_time_and_keep_held_out_shapes_apart():
    found = summary.summarise(RESULTS)
    fit = found["speed_up"]["et_fit"]
    assert (fit["mean"], fit["least"], fit["worst"]) == (pytest.approx(8), 4, "fresh")
    assert (fit["tuned"]["least"], fit["held_out"]["least"]) == (16, 4)
    assert found["speed_up"]["rf_fit_fastest"]["each"] == {"seen": 0.5, "fresh": 4}
    assert found["speed_up_narrow"]["et_fit"]["mean"] == pytest.approx(4)


def test_every_loss_is_listed_with_the_worst_first():
    assert [(loss["what"], loss["peer"]) for loss in summary.losses(RESULTS)] == [
        ("loses", "y"),
        ("ET fit", "intelex"),
        ("RF fit", "intelex"),
        ("start-up", "x"),
    ]
