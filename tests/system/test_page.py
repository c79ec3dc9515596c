"""The review page, in real Chromium."""

import os
import re

import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright

from oddsift_core.evaluation.demo import heat_pump_table
from tests.support.programs import require_program
from tests.support.tables import cloud, readings, shifted

MARKUP = '<img src=x onerror="alert(1)"><a href="/x">y</a>'
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
expect.set_options(timeout=60_000)


@pytest.fixture
def page():
    """Any console error, script error, dialog or request to another host fails the test."""
    program = os.environ.get("CHROMIUM") or require_program(
        "chromium", "chromium-browser", "google-chrome"
    )
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program, args=_QUIET).new_page()
        page.set_default_timeout(60_000)
        page.faults = []
        page.on(
            "console", lambda message: message.type == "error" and page.faults.append(message.text)
        )
        page.on("pageerror", lambda error: page.faults.append(str(error)))
        page.on("dialog", lambda dialog: (page.faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: "127.0.0.1" in sent.url or page.faults.append(sent.url))
        yield page
    assert page.faults == []


def choose(page, name, text):
    page.get_by_label("Drop a table here").set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    )


def shown_row(page):
    return page.get_by_role("heading", name=re.compile("^Row "))


def press(page, key):
    """Return the row that the key was pressed on, once another shows."""
    before = shown_row(page).inner_text()
    page.keyboard.press(key)
    expect(shown_row(page)).not_to_have_text(before)
    return before.removeprefix("Row ")


def test_from_upload_to_export_with_a_table_full_of_markup(serve, page, tmp_path):
    frame = shifted(cloud(), "x0", [5], 9).rename({"x0": f"{MARKUP}0"})
    frame = frame.with_columns(kind=pl.Series(["a"] * 5 + [MARKUP] + ["b", "a"] * 147))
    page.goto((server := serve()).url)
    expect(page.get_by_text("There are none yet")).to_be_visible()
    choose(page, f"{MARKUP}.csv", frame.write_csv())
    page.get_by_label("Role of x3").select_option("shown")
    page.get_by_role("button", name="Start reviewing").click()

    expect(shown_row(page)).to_have_text("Row 6")
    expect(page.locator(".reasons")).to_contain_text(MARKUP)
    expect(page.locator(".plot svg.main-svg").first).to_be_visible()
    assert page.locator("main img, main a").count() == 0
    [dataset] = server.client().get("/v1/datasets")["items"]
    assert dataset["columns"][3]["role"] == "shown"

    [session] = server.client().get("/v1/sessions")["items"]
    assert session["order"] == "varied"
    with page.expect_response(re.compile("/next")):
        page.get_by_label("Look for new kinds").uncheck()
    assert server.client().get(f"/v1/sessions/{session['id']}")["order"] == "likeliest"

    hit, miss, skipped, undone = (press(page, key) for key in "tfst")
    press(page, "u")
    expect(shown_row(page)).to_have_text(f"Row {undone}")
    page.get_by_label(f"Label of row {miss}", exact=True).select_option("true_positive")
    expect(page.locator(".figures dd").first).to_have_text("2")
    page.get_by_role("button", name="Find its range").click()
    expect(page.get_by_text("1 of 300 values lies outside")).to_be_visible()

    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    labelled = pl.read_csv(download.value.path(), infer_schema=False).drop_nulls("label")
    assert dict(labelled.select("row_id", "label").rows()) == {
        hit: "true_positive",
        miss: "true_positive",
        skipped: "skip",
    }


def test_the_demo_tells_its_story_in_fifteen_keys(serve, page):
    server, (_, kinds) = serve("--demo"), heat_pump_table()
    page.goto(server.url)
    page.get_by_role("link", name="Heat pumps").click()
    story = []
    for _ in range(15):
        story.append(kinds[int(shown_row(page).inner_text().removeprefix("Row ")) - 1])
        press(page, "t" if story[-1] == "compressor_fault" else "f")
    assert story[0] == "hot_water_cycle"
    assert story[-8:] == ["compressor_fault"] * 8
    expect(page.locator(".rules")).to_contain_text("Suppressed")
    expect(page.locator(".rules")).to_contain_text("Favoured")

    page.goto(f"{server.url}/docs")
    expect(page.get_by_text("Upload a table", exact=True)).to_be_visible()


def test_on_a_phone_it_asks_for_a_key_offers_a_cure_and_draws_a_series(serve, page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(serve(environment={"ODDSIFT_API_KEY": "right"}).url)
    for key, prompt in (("wrong", "needs one"), ("right", "not accepted")):
        expect(page.get_by_role("dialog")).to_contain_text(prompt)
        page.get_by_label("API key", exact=True).fill(key)
        page.keyboard.press("Enter")

    frame = shifted(readings(days=5), "load", range(100, 105), 30)
    choose(page, "load.csv", frame.write_csv(datetime_format="%d/%m/%Y %H:%M"))
    page.get_by_role("button", name="date_order=dmy").click()
    page.get_by_role("button", name="Start reviewing").click()
    expect(page.get_by_role("img", name="The readings around").locator("svg").first).to_be_visible()
    expect(page.get_by_text("No labels yet")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    # The browser itself reports each refusal that the page went on to handle.
    page.faults[:] = [fault for fault in page.faults if not re.search("status of (401|422)", fault)]
