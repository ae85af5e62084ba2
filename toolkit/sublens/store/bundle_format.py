"""A bundle is a zip file with manifest.json and one Parquet file for each table of facts."""

from datetime import datetime

from msgspec import Struct

BUNDLE_VERSION = 1
FORMAT_NAME = "sublens-bundle"
MANIFEST = "manifest.json"


class Header(Struct):
    """The part of a manifest that no version may change."""

    format: str
    version: int


class Manifest(Header):
    members: list[str]
    since: datetime | None
    until: datetime | None
    has_text: bool
    rows: dict[str, int]
