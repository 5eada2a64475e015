name: Test and publish

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      # The runner comes with Chrome and Firefox, and sets CI, so the browser tests cannot skip.
      - run: make lint test

  package:
    name: package, ${{ matrix.os }}, ${{ matrix.releases }} releases
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: windows-latest, releases: locked }
          - { os: macos-latest, releases: locked }
          - { os: ubuntu-latest, releases: newest }
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install uv
      - if: matrix.releases == 'locked'
        run: uv sync --frozen
      - if: matrix.releases == 'newest'
        run: uv venv && uv pip install --editable ".[notebook]" --group test
      - if: runner.os == 'macOS'
        run: brew install libomp  # for treelite
      - run: >-
          uv run --no-sync pytest -n 2 --dist loadfile tests
          --ignore tests/book --ignore tests/site --ignore tests/test_install.py

  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: make book
        env:
          BOOK_REPOSITORY_URL: ${{ github.server_url }}/${{ github.repository }}
          BOOK_SITE_URL: https://${{ github.repository_owner }}.github.io/${{ github.event.repository.name }}
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html
      - uses: actions/upload-artifact@v7
        with:
          name: notebooks
          path: _build/html/_notebooks/*.ipynb

  publish:
    if: github.ref == 'refs/heads/main'
    needs: [test, build]
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v5

  # Colab opens only files that are on GitHub, so the notebooks with an install cell get a branch.
  notebooks:
    if: github.ref == 'refs/heads/main'
    needs: [test, build]
    runs-on: ubuntu-latest
    concurrency: notebooks
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
      - run: git switch --orphan notebooks
      - uses: actions/download-artifact@v8
        with:
          name: notebooks
      - run: |
          git add .
          git -c user.name="$GITHUB_ACTOR" -c user.email="$GITHUB_ACTOR@users.noreply.github.com" \
            commit --message "Publish the notebooks of $GITHUB_SHA"
          git push --force origin notebooks
