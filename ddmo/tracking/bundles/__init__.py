"""Searches in one file, for sharing without a server."""

from ddmo.tracking.bundles.exporting import write_bundle
from ddmo.tracking.bundles.importing import read_bundle
from ddmo.tracking.bundles.tally import Tally

__all__ = ["Tally", "read_bundle", "write_bundle"]
