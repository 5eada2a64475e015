"""Every library's forest, behind scikit-learn's interface, on one thread and as alike as it allows.

Each peer is imported only when it is used, since the newest scikit-learn runs without them.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import sklearn.ensemble

import mini_et

from .shapes import Problem

NARROW, NEWEST = "mini_et without AVX-512", "newest scikit-learn"
TAKE_CATEGORIES = {"mini_et", NARROW, NEWEST, "YDF"}


def entrants(family: str, data: Problem, options: dict[str, Any]) -> list[str]:
    """The libraries that fit this forest on this problem."""
    searched = family == "RandomForest"
    handed_back = (  # intelex leaves these to scikit-learn
        np.isnan(np.asarray(data.one_hot().X)).any()
        or "criterion" in options
        or (searched and data.weight is not None)
    )
    refused = searched and data.task == "Classifier" and data.y.max() > 1
    enters = {
        "mini_et": True,
        NARROW: True,
        "scikit-learn": True,
        NEWEST: data.has_categories and not refused,
        "intelex": not handed_back,
        "wlearn-rf": len(data.y) <= (2000 if searched else 50_000),  # it trails on longer tables
        "YDF": searched,
    }
    return [library for library in enters if enters[library]]


def build(library: str, family: str, data: Problem, options: dict[str, Any]) -> Any:
    if library == "wlearn-rf":
        return wlearn(family, data, options)
    if library == "YDF":
        return _Ydf(data, options)
    if library == "intelex":
        from sklearnex import ensemble as module
    else:
        module = mini_et if library in ("mini_et", NARROW) else sklearn.ensemble
    if library == NEWEST:
        options = options | {"categorical_features": "from_dtype"}
    return getattr(module, family + data.task)(n_jobs=1, random_state=0, **options)


def _candidates(data: Problem) -> int:
    p = data.X.shape[1]
    return p if data.task == "Regressor" else math.isqrt(p)


def wlearn(family: str, data: Problem, options: dict[str, Any]) -> Any:
    from wlearn_rf import RFModel

    same_as_the_others = {
        "task": "regression" if data.task == "Regressor" else "classification",
        "extra_trees": family == "ExtraTrees",
        "max_features": _candidates(data),
        "bootstrap": family == "RandomForest",
        "compute_oob": False,
        "store_leaf_samples": False,
    }
    return RFModel(same_as_the_others | options)


class _Ydf:
    """YDF's random forest. It has no Gini, so it scores classes by entropy."""

    def __init__(self, data: Problem, options: dict[str, Any]) -> None:
        import ydf

        self.regression = data.task == "Regressor"
        self.learner = ydf.RandomForestLearner(
            label="target",
            task=ydf.Task.REGRESSION if self.regression else ydf.Task.CLASSIFICATION,
            weights=None if data.weight is None else "sample weight",
            num_trees=options["n_estimators"],
            num_candidate_attributes=_candidates(data),
            min_examples=options.get("min_samples_leaf", 1),
            max_depth=-1,
            min_vocab_frequency=1,
            winner_take_all=False,
            compute_oob_performances=False,
            num_threads=1,
        )

    @staticmethod
    def _columns(X: Any) -> dict[str, np.ndarray]:
        if isinstance(X, np.ndarray):
            return {"X": X}
        return {name: column.to_numpy() for name, column in X.items()}

    def fit(self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None) -> None:
        weights = {} if sample_weight is None else {"sample weight": sample_weight}
        self.model = self.learner.train(self._columns(X) | weights | {"target": y}, verbose=0)

    def predict(self, X: Any) -> np.ndarray:
        found = self.model.predict(self._columns(X), num_threads=1)
        if self.regression:
            return found
        chosen = found.argmax(axis=1) if found.ndim > 1 else (found > 0.5).astype(int)
        return np.array(self.model.label_classes(), int)[chosen]


def through_onnx(model: Any, X: Any) -> Callable[[], object]:
    """Predict X with a scikit-learn forest in onnxruntime, which takes float32."""
    import onnxruntime
    from skl2onnx import to_onnx

    options = {"zipmap": False} if hasattr(model, "classes_") else None
    graph = to_onnx(model, np.asarray(X[:1], "f4"), options=options)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph.SerializeToString(), settings)
    return lambda: session.run(None, {"X": np.asarray(X, "f4")})
