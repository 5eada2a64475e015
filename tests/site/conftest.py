import os
import shutil
import subprocess

import pytest
from playwright.sync_api import sync_playwright

# Each browser's commands, and settings with which it can reach no host, whatever a page asks for.
BROWSERS = {
    "chromium": (
        ["chromium", "google-chrome", "chromium-browser", "chrome"],
        {"args": ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]},
    ),
    "firefox": (  # the channel drives a stock Firefox, through WebDriver BiDi
        ["firefox-esr", "firefox"],
        {"channel": "moz-firefox", "firefox_user_prefs": {"network.dns.disabled": True}},
    ),
}


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request, downloads):
    commands, settings = BROWSERS[request.param]
    path = next(filter(None, map(shutil.which, commands)), None)
    if path is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"No browser on PATH: looked for {', '.join(commands)}.")
    with sync_playwright() as playwright:
        kind = playwright[request.param]
        yield kind.launch(executable_path=path, downloads_path=downloads, **settings)


@pytest.fixture
def page(browser):
    """A small phone. A script error, a failed request or an outside one fails the test."""
    page = browser.new_page(viewport={"width": 375, "height": 667}, has_touch=True)
    page.set_default_timeout(20_000)
    problems = []

    def failed(request):
        if not request.failure.endswith("_ABORTED"):  # the test moved on to another page
            problems.append(f"{request.failure}: {request.url}")

    page.on("requestfailed", failed)
    page.on("pageerror", lambda error: problems.append(error.message))
    yield page
    page.close()
    assert problems == []


@pytest.fixture(scope="module")
def build(request, tmp_path_factory):
    def build(*options, repository="", site=""):
        folder = tmp_path_factory.mktemp("site")
        command = ["jupyter-book", "build", request.config.rootpath, "--path-output", folder, "-q"]
        env = os.environ | {"BOOK_REPOSITORY_URL": repository, "BOOK_SITE_URL": site}
        done = subprocess.run([*command, *options], env=env, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return folder / "_build" / "html"

    return build


@pytest.fixture(scope="module")
def site(build):
    """The site, built as `make book` builds it."""
    return build("-W", "-n", "--keep-going")


@pytest.fixture(scope="module")
def address(site):
    """Readers open the site from disk, where a browser allows a page the least."""
    return site.as_uri()
