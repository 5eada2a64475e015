"""The numba kernels: arrays in, arrays out.

Read ``grow`` first, then ``split``, ``drawn`` and ``score``: together they are Extra-Trees.
``searched`` turns it into a random forest. ``fitted`` and ``route`` send rows down the finished
trees, and ``head_start`` does so faster for large batches.

The ``np.uint64(i)`` around many an index changes no value. It tells numba that ``i`` is not
negative, which spares it the test for counting from the end.
"""
