"""What a user does in the page and the plugins, and what they then see."""

import csv

from tests.browser.needs import playwright

expect = playwright().expect

MARKUP = '<img src=x onerror="window.ran=1">'
FIND = "Find similar experiments"


def type_key(page, key):
    page.get_by_role("dialog").get_by_label("API key").fill(key)
    page.keyboard.press("Enter")


def choose_files(page, files, button="Choose files"):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).click()
    chooser.value.set_files(files)


def named(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def essence(answer):
    """The part of a search's JSON that `shown` can see."""
    predictions = answer["predictions"].items()
    return {
        "peaks": answer["input"]["regions"],
        "predictions": {
            k: [p["label"], p["ranking"][0]["probability"], p["confident"]] for k, p in predictions
        },
        "neighbors": [[one["id"], one["score"]] for one in answer["neighbors"]],
    }


def shown(page):
    expect(page.locator(".results .listing")).to_be_visible()
    return page.locator(".results").evaluate(
        """(view) => {
          const all = (selector) => [...view.querySelectorAll(selector)];
          const number = (element) => Number(element.querySelector("data").value);
          const peaks = all("dt").find((name) => name.textContent === "Peaks").nextSibling.firstChild;
          return {
            peaks: Number(peaks.textContent.replaceAll(",", "")),
            predictions: Object.fromEntries(all(".prediction").map((card) => [card.dataset.kind, [
              card.querySelector("strong").textContent,
              number(card),
              card.querySelector(".badge").textContent === "Confident",
            ]])),
            neighbors: all("tr[data-id]").map((row) => [row.dataset.id, number(row)]),
          };
        }"""
    )


def download(page, button):
    with page.expect_download() as saving:
        page.get_by_role("button", name=button, exact=True).click()
    return saving.value.path()


def downloaded(page, button):
    with download(page, button).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def assert_markup_stayed_text(page):
    assert page.locator("img[src=x]").count() == 0
    assert page.evaluate("() => window.ran") is None


def open_igv(page, site, server, track=None, genome="hg19", **options):
    track = track or {"url": "peaks.narrowPeak", "format": "narrowPeak"}
    page.goto(f"{site.url}/igv.html")
    given = {
        "server": server,
        "genome": genome,
        "tracks": [{"name": "My peaks", **track}],
        "options": options,
    }
    page.evaluate("(given) => start(given)", given)


def find_in_igv(page):
    """From the menu of the lowest track."""
    page.locator(".igv-gear-menu-column > div > div:has(> svg)").last.click()
    page.get_by_text(FIND).click()


def open_jbrowse(page, site, server, adapter=None, genome="hg19", session=None, settings=None):
    adapter = adapter or {"type": "BedAdapter", "bedLocation": {"uri": f"{site.url}/peaks.narrowPeak"}}
    page.goto(f"{site.url}/jbrowse.html")
    given = {"server": server, "genome": genome, "adapter": adapter, "session": session}
    page.evaluate("(given) => start(given)", given | {"settings": settings or {}})


def find_in_jbrowse(page):
    """From the menu of the lowest track."""
    page.get_by_test_id("track_menu_icon").last.click()
    page.get_by_role("menuitem", name=FIND).click()
