# Needs Python 3.11+ and make. To choose the Python: make book PYTHON=python3.13
# In a conda environment, add RUN= to use it as it is: make book RUN=
UV ?= .uv/bin/uv
RUN ?= $(UV) run --frozen $(if $(PYTHON),--python "$(PYTHON)")
TOOLS := $(if $(RUN),$(UV))
PYTEST = $(RUN) python -m pytest
WITH_NBGRADER = $(RUN) $(if $(RUN),--group marking)
BUILD = $(RUN) jupyter-book build . --all --warningiserror --nitpick --keep-going

.PHONY: book test notebooks lab bench handouts assignments marks slides pdf lint clean

book: $(TOOLS)  ## the site, in _build/html
	$(BUILD)

test: $(TOOLS)  ## the package, the site, and every stored output against a fresh run
	$(WITH_NBGRADER) python -m pytest -n 2 --dist loadfile --doctest-modules tests mini_et
	NUMBA_BOUNDSCHECK=1 $(PYTEST) tests/engine/test_properties.py tests/engine/test_buckets.py
	$(PYTEST) --nbval --nbval-current-env --nbval-sanitize-with book/_tools/sanitize.cfg book

notebooks: $(TOOLS)  ## rerun the chapters and store their outputs
	$(RUN) python -m book._tools.notebooks

lab: $(TOOLS)  ## the chapters in JupyterLab
	$(RUN) jupyter lab book

bench: $(TOOLS)  ## time mini_et beside its peers, and update the pages that report it
	$(RUN) $(if $(RUN),--group peers) python -m benchmarks $(PARTS)
	$(RUN) python -m book._tools.notebooks benchmark
	$(RUN) python -m book._tools.prose

handouts: $(TOOLS)  ## the notebooks without their solutions, in _build/handouts
	$(RUN) python -m book._tools.handouts

assignments marks: $(TOOLS)  ## hand out, or mark, the work of the class in COURSE=folder
	$(WITH_NBGRADER) python -m book._tools.assignments $@ "$(COURSE)"

slides: $(TOOLS)  ## a PowerPoint deck for each lecture plan, in _build/slides
	$(RUN) python -m book._tools.slides

pdf: $(TOOLS)  ## _build/latex/extra-trees.pdf; needs XeLaTeX and latexmk
	LATEXMKOPTS="-silent" LATEXOPTS="-halt-on-error" $(BUILD) --builder pdflatex

lint: $(TOOLS)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

clean:
	rm -rf _build dist

.uv/bin/uv:
	"$(or $(PYTHON),python3)" -m venv .uv
	.uv/bin/python -m pip install --quiet --disable-pip-version-check "uv>=0.14,<0.15"
