"""The bundle's format: a zip of `bundle.json` and the entries that it implies. No entry's name is used as a path."""

from typing import Annotated, Any, Literal

from pydantic import StringConstraints

from ddmo.search.trial import Frozen
from ddmo.tracking import names
from ddmo.tracking.studies import Study

FORMAT = "ddmo-bundle"
FORMAT_VERSION = 1
MANIFEST = "bundle.json"

Id = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{32}$")]


class BundledModel(Frozen):
    name: Annotated[str, StringConstraints(pattern=r"""^[^/:.%"']{1,200}$""")]
    #: The trial that it belongs to, unless it is a finalist's.
    trial: int | None = None
    tags: dict[str, str] = {}


class BundledSearch(Frozen):
    id: Id
    name: Annotated[str, StringConstraints(min_length=1, max_length=250)]
    note: str = ""
    archived: bool = False
    #: Its artifacts, beside the record and the trials.
    files: list[Literal["predictions.parquet", "config.yaml"]] = []
    models: list[BundledModel] = []
    #: Whether it has further models, which hold feature rows.
    withheld: bool = False

    def entry(self, name: str) -> str:
        return f"searches/{self.id}/{name}"

    def model_entry(self, place: int) -> str:
        return self.entry(f"models/{place}.ddmo")


class BundledStudy(Frozen):
    record: Study
    metrics: dict[str, float] = {}


class Manifest(Frozen):
    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    ddmo_version: str
    searches: list[BundledSearch]
    studies: list[BundledStudy] = []
    #: By their digests.
    tables: list[Id] = []


def table_entry(digest: str) -> str:
    return f"tables/{digest}.parquet"


def portable_tags(tags: dict[str, str]) -> dict[str, str]:
    """A logged model's tags that say something about the model, and not about how it reached its store."""
    local = (names.ENTRY, names.IMPORTED)
    return {name: value for name, value in tags.items() if name.startswith("ddmo.") and name not in local}


def holds_rows(model_manifest: dict[str, Any]) -> bool:
    return any(member["holds_rows"] for member in model_manifest["predictor"]["members"])
