"""What a user does in the page and the plugins, and what they then see."""

import csv
import io
from xml.etree import ElementTree

from openpyxl import Workbook
from PIL import Image

from peakmatch_client import wording
from peakmatch_client.results import SearchResult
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


def workbook(*rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


def drop(page, files):
    """`files` are texts by name."""
    page.evaluate(
        """(files) => {
          const dataTransfer = new DataTransfer();
          for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
          document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        [[name, text] for name, text in files.items()],
    )


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def sign_in(page, account, view="identify"):
    page.goto(f"{account.url}/#{view}")
    type_key(page, account.key)
    expect(page.locator("#view h1, .shelf a").first).to_be_attached()


def track_labels(page):
    return page.locator("main .igv-track-label")


def essence(answer):
    """The part of a search's JSON that `shown` can see."""
    result = SearchResult.model_validate(answer)
    return {
        "peaks": result.input.regions,
        "predictions": {
            kind: [wording.answer(found), wording.path(found), found.ranking[0].probability]
            for kind, found in result.predictions.items()
        },
        "neighbors": [[neighbor.id, neighbor.score] for neighbor in result.neighbors],
    }


SHOWN = """(view) => {
  const all = (selector, root = view) => [...root.querySelectorAll(selector)];
  const number = (element) => Number(element.querySelector("data").value);
  const peaks = all("dt").find((name) => name.textContent === "Peaks").nextSibling.firstChild;
  const prediction = (card) => {
    const isConfident = card.querySelector(".badge").textContent === "Confident";
    const answer = card.querySelector("strong").textContent + (isConfident ? "" : "?");
    const path = all(".path .tag", card).map((term) => term.firstChild.textContent).join(" > ");
    return [card.dataset.kind, [answer, path || answer, number(card)]];
  };
  return {
    peaks: Number(peaks.textContent.replaceAll(",", "")),
    predictions: Object.fromEntries(all(".prediction").map(prediction)),
    neighbors: all("tr[data-id]").map((row) => [row.dataset.id, number(row)]),
  };
}"""


def shown(page):
    expect(page.locator(".results .listing:not([aria-busy])")).to_be_visible()
    return page.locator(".results").evaluate(SHOWN)


def download(page, button):
    with page.expect_download() as saving:
        page.get_by_role("button", name=button, exact=True).click()
    return saving.value.path()


def downloaded(page, button):
    with download(page, button).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def figure_texts(page, title):
    """Those of the figure's SVG. Its PNG must be a picture of the same shape."""
    drawing = ElementTree.parse(download(page, f"{title} SVG")).getroot()
    with Image.open(download(page, f"{title} PNG")) as picture:
        assert abs(picture.width - 3 * float(drawing.get("width"))) <= 3
        assert len(set(picture.convert("L").tobytes())) > 50
    return {text.text for text in drawing.iterfind(".//{*}text")}


def assert_fits_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("() => document.documentElement.scrollWidth") <= 390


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
