"""The manual's site, opened from a folder in Chromium."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.browsers import Browser, until

pytestmark = pytest.mark.slow
PHONE = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    pytest.importorskip("mkdocs")
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "mkdocs", "build", "--quiet", "--site-dir", folder]
    subprocess.run(command, cwd=Path(__file__).parents[1], check=True)
    return folder


@pytest.fixture(scope="module")
def phone(site, tmp_path_factory):
    browser = Browser("chromium", tmp_path_factory.mktemp("downloads"))
    browser.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", PHONE)
    yield browser
    browser.driver.quit()


def script_errors(browser):
    """Unlike a listener, the log also has the errors from while the page was loading."""
    return [each["message"] for each in browser.driver.get_log("browser") if each["source"] == "javascript"]


def test_no_page_scrolls_sideways_or_has_a_script_error(site, phone):
    pages, too_wide = sorted(set(site.glob("*.html")) - {site / "404.html"}), []
    assert len(pages) > 30
    for page in pages:
        phone.open(page.as_uri())
        if phone.run("const page = document.documentElement; return page.scrollWidth > page.clientWidth"):
            too_wide.append(page.name)
    assert (too_wide, script_errors(phone)) == ([], [])


def test_search_finds_a_flag_and_leads_to_its_page(site, phone):
    phone.open((site / "index.html").as_uri())
    phone.press("s")
    until(phone.find("#mkdocs-search-query").is_displayed)
    phone.find("#mkdocs-search-query").send_keys("--sliders semilandmarks:")
    until(lambda: phone.texts("#mkdocs-search-results a"))
    phone.find("#mkdocs-search-results a[href*='landmark-files.html#']").click()
    until(lambda: "landmark-files.html#" in phone.driver.current_url)
    assert script_errors(phone) == []
