"""Fitting and batch prediction, shape by shape."""

import multiprocessing
import os
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import cache, partial
from typing import Any
from unittest import mock

import numpy as np
from llvmlite.binding import get_host_cpu_features

import mini_et

from . import peers
from .clock import race, seconds
from .shapes import problem

NARROW = "mini_et without AVX-512"
LIBRARIES = {
    "ExtraTrees": ["mini_et", NARROW, "scikit-learn", "intelex", "wlearn-rf"],
    "RandomForest": ["mini_et", NARROW, "scikit-learn"],
}
_fitted: dict[str, Any] = {}  # each library's latest model, in the process that fitted it


def without_avx512() -> Executor:
    """A second process, whose numba believes that the processor lacks AVX-512."""
    features = get_host_cpu_features()
    features.update(
        {name: False for name in features if name.startswith(("avx512", "avx10", "evex"))}
    )
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    with mock.patch.dict(os.environ, NUMBA_CPU_FEATURES=features.flatten()):
        pool.submit(int).result()  # starts it
    return pool


@cache
def _compile() -> None:
    """Have numba compile or load every kernel before the clock starts. `processes` times that."""
    for X in np.eye(3), np.eye(400):  # the larger is stored as float32
        for kind in mini_et.ExtraTreesRegressor, mini_et.RandomForestRegressor:
            kind(1).fit(X, X[0], X[0] + 1).predict(X)
    mini_et.ExtraTreesRegressor().fit([[0], [1]], [0, 1]).predict(np.zeros((5000, 1)))  # head start


def _run(step: str, library: str, family: str, shape: str) -> Any:
    _compile()
    data = problem(shape, library != "mini_et")
    if step == "fit":
        model = _fitted[library] = peers.build(library, family, shape, data)
        return seconds(lambda: model.fit(data.X, data.y, sample_weight=data.weight))
    model = _fitted[library]
    if step == "predict":
        return seconds(lambda: model.predict(data.X_test))
    return {"score": model.score(data.X_test, data.y_test), "nodes": peers.nodes_per_tree(model)}


def measure(family: str, shape: str, narrow: Executor) -> dict[str, dict[str, Any]]:
    """For each library: seconds to fit and to predict, test score, and nodes per tree."""

    def run(step: str, library: str) -> Any:
        if library == NARROW:
            return narrow.submit(_run, step, "mini_et", family, shape).result()
        return _run(step, library, family, shape)

    libraries, data = LIBRARIES[family], problem(shape, True)
    if "gaps" in shape:  # intelex hands gaps back to scikit-learn
        libraries = [library for library in libraries if library != "intelex"]
    fit = race({library: partial(run, "fit", library) for library in libraries})
    results = {library: {"fit": fit[library], **run("describe", library)} for library in libraries}
    if family == "ExtraTrees":
        runs = {library: partial(run, "predict", library) for library in libraries[:3]}
        runs["onnxruntime"] = partial(
            seconds, peers.through_onnx(_fitted["scikit-learn"], data.X_test)
        )
        for library, time in race(runs).items():
            results.setdefault(library, {})["predict"] = time
    return results
