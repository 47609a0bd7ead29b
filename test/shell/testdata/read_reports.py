"""Prints, as JSON, what other people's readers make of r.csv, r.xml and r.md."""

import csv
import json
from html.parser import HTMLParser

import cmarkgfm
from cmarkgfm.cmark import Options
from junitparser import JUnitXml


class Page(HTMLParser):
    """Collects a page's kinds of element, and the text of its tables' cells."""

    def __init__(self):
        super().__init__()
        self.tags, self.cells = set(), []

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if tag == "td":
            self.cells.append("")

    def handle_data(self, data):
        if self.cells and data != "\n":
            self.cells[-1] += data


with open("r.csv", encoding="utf-8", newline="") as file:
    table = list(csv.DictReader(file, strict=True))

(suite,) = JUnitXml.fromfile("r.xml")

page = Page()
with open("r.md", encoding="utf-8") as file:
    page.feed(cmarkgfm.github_flavored_markdown_to_html(file.read(), Options.CMARK_OPT_UNSAFE))

rows = [
    {"input": row["text"], "csv": row["data"], "junit": case.result[0].message, "markdown": cell}
    for row, case, cell in zip(table, suite, page.cells[3::4], strict=True)
]
print(json.dumps({"rows": rows, "tags": sorted(page.tags), "failures": suite.failures}))
