"""Adapt a page that is written for GitHub to the site."""

import re
from collections.abc import Mapping
from pathlib import Path

_FENCED = re.compile(r"(^ *```.*?^ *```$)", re.S | re.M)
# Headings and links are matched too, so that the code inside them is passed over.
_CODE = re.compile(r"^#[^\n]*|\[[^][]*\]\([^)]*\)|`([\w.]+)(?:\([^`]*\))?`|`[^`]*`", re.M)


def adapted(text: str, page: Path, api_links: Mapping[str, str]) -> str:
    """`page` is its place in the site, and `api_links` gives each public name's entry."""
    top = "../" * (len(page.parts) - 1)

    def linked(code: re.Match[str]) -> str:
        return f"[{code[0]}]({top}{api_links[code[1]]})" if code[1] in api_links else code[0]

    def prose(part: str) -> str:
        part = re.sub(r"\]\([./]*vignettes/(\d\w+)\.(?:py|R)\)", rf"]({top}gallery/\1.md)", part)
        part = re.sub(r"\]\([./]*CHANGELOG\.md", f"]({top}changelog.md", part)
        part = part.replace("](docs/", f"]({top}")  # The changelog lies outside docs/.
        # GitHub needs a table's bars escaped even in code, where the site would show the escape.
        part = re.sub(r"`[^`]*`", lambda code: code[0].replace(r"\|", "|"), part)
        return _CODE.sub(linked, part)

    parts = _FENCED.split(text)
    parts[::2] = map(prose, parts[::2])
    return "".join(parts)
