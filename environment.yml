# conda env create -f environment.yml && conda activate extra-trees && make book RUN=
name: extra-trees
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11 # Binder reads no other form
  # mini_et
  - joblib>=1.4
  - narwhals>=2.0.1
  - numba>=0.61,<0.69
  - numpy>=2
  - pandas>=2.2.2
  - python-dateutil>=2.8.2
  - scikit-learn=1.9.1
  - scipy>=1.13
  - threadpoolctl>=3.5
  - tqdm>=4.66
  # the notebooks
  - distributed
  - ipython
  - jupyterlab
  - matplotlib-base>=3.10
  - pillow
  - py-cpuinfo
  # the book
  - jupyter-book>=1.0.4,<2
  - jupytext
  - make
  - papermill
  - pylatexenc
  - python-pptx
  # the tests
  - hypothesis
  - nbval
  - polars
  - pyarrow
  - pytest
  - pytest-xdist
  - shap
  - pip
  - pip:
      - nbgrader>=0.9.6,<0.10
      - onnxruntime
      - playwright<1.65
      - pypdfium2
      - skl2onnx
      - sphinx-mathjax-offline
      - treelite
      - uv # not from conda: mamba would run this section with it, and upgrade past the pins
      - --editable .
