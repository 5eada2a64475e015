"""The trees of `mini_et.reference`, grown and used many times faster. This is optional reading.

``layout`` says how a tree is stored, and ``trees`` holds many of them. ``grow``, ``predict`` and
``explain`` each keep their numba kernels beside the Python that drives them. ``machine`` is what
they all run on. Nothing here knows of pandas or scikit-learn.

In compiled code only a constant index may count from the end: see ``machine.pipeline``.
"""
