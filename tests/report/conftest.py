import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser, project):
    """Opens a report, and fails the test on any script error or request."""
    context, trouble = browser.new_context(offline=True), []

    def opened(folder="reports/latest", verdict=None):
        page = context.new_page()
        page.on("pageerror", trouble.append)
        page.on("request", lambda sent: sent.is_navigation_request() or trouble.append(sent.url))
        page.goto((project.folder / folder / "report.html").as_uri())
        if verdict:
            page.get_by_role("link", name=verdict).first.click()
            page.locator("#count").wait_for()
        return page

    yield opened
    context.close()
    assert trouble == []
