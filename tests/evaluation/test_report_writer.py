import base64
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np

from peakmatch.reports.report import Report

MARKUP = '<script>"a" & $\\frac$ 肝</script>'


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append(data)


def test_every_text_stays_text():
    report = Report(MARKUP, MARKUP)
    for add in (report.section, report.heading, report.text, report.warning):
        add(MARKUP)
    report.tiles([(MARKUP, MARKUP, MARKUP)])
    report.table([{MARKUP: MARKUP}], folded=MARKUP)
    with report.figure(MARKUP) as [axes]:
        axes.set_title(MARKUP)

    page = Parsed(report.html())
    assert "script" not in page.tags
    assert page.texts.count(MARKUP) == 15
    svg = base64.b64decode(re.search(r'base64,([^"]+)', report.html())[1])
    assert MARKUP in ElementTree.fromstring(svg).itertext()


def test_numbers_are_rounded_and_gaps_are_dashes():
    report = Report("Numbers")
    report.table(
        [{"a": np.int64(12345), "b": np.float32(0.12345), "c": 2e-7}, {"a": float("nan"), "b": True}]
    )
    assert re.findall(r"<td[^>]*>(.*?)</td>", report.html()) == [
        *("12,345", "0.123", "2.0e-07"),
        *("\u2013", "yes", "\u2013"),
    ]
