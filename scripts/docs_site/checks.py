"""Check the built files: every link leads somewhere, and nothing is loaded from a network."""

import os
import re
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

_IN_STYLES = re.compile(r"""(?:url\(|@import\s+(?=["']))["']?([^"')]+)""")


class _Page(HTMLParser):
    def __init__(self, file: Path) -> None:
        super().__init__()
        text = file.read_text(encoding="utf-8")
        self.anchors: set[str | None] = {""}
        self.links: set[str] = set()
        self.loaded: set[str] = set()
        if file.suffix == ".css":
            self.loaded.update(_IN_STYLES.findall(text))
        else:
            self.feed(text)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        self.anchors.add(given.get("id"))
        addresses = filter(None, map(given.get, ("href", "src", "srcset", "data", "poster")))
        (self.links if tag == "a" else self.loaded).update(addresses)

    def handle_data(self, data: str) -> None:
        if self.lasttag == "style":
            self.loaded.update(_IN_STYLES.findall(data))


def faults_in_site(site: Path) -> list[str]:
    # The page for a wrong address is of use only on a server, and links from the server's root.
    files = [file for file in site.rglob("*") if file.suffix in (".html", ".css")]
    pages = {file: _Page(file) for file in sorted(files) if file.name != "404.html"}
    faults: dict[object, str] = {}  # One for each target, which every page's menu may repeat.
    for file, page in pages.items():
        name = file.relative_to(site).as_posix()
        for address in sorted(page.links | page.loaded):
            parts = urlsplit(address)
            if parts.scheme or parts.netloc:
                if address in page.loaded and parts.scheme != "data":
                    faults.setdefault(address, f"{name} loads {address} from a network.")
                continue
            target = Path(os.path.normpath(file.parent / (unquote(parts.path) or file.name)))
            if target in pages:
                is_there = unquote(parts.fragment) in pages[target].anchors
            else:
                is_there = target.is_file() and target.is_relative_to(site)
            if not is_there:
                fault = f"{name} refers to {address}, which is not in the site."
                faults.setdefault((target, parts.fragment), fault)
    return list(faults.values())
