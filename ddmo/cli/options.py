"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from ddmo.errors import ConfigError

Data = Annotated[Path, typer.Argument(metavar="DATA", help="A CSV, TSV, Excel or Parquet file.")]
RunId = Annotated[str, typer.Argument(metavar="RUN", help="A search's run id, or its first characters.")]
Model = Annotated[str, typer.Argument(metavar="MODEL", help="A model file, or a search's run id.")]
Store = Annotated[str | None, typer.Option("--store", metavar="URI", help="An MLflow tracking URI, or a folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object, and nothing else, on standard output.")]
TableOutput = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="A .csv, .tsv, .xlsx or .parquet file; else CSV is printed."),
]
ModelOutput = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Save the model here too.")]


def check_model_output(output: Path | None, *inputs: Path | str | None) -> None:
    """`-o` takes a table elsewhere, so a table's name here is a slip, and may be that of a file worth keeping."""
    check_output(output, *inputs)
    if output is not None and output.suffix.lower() in (".csv", ".tsv", ".xlsx", ".parquet"):
        raise ConfigError(f"The output is a model, not a table; name it {output.stem}.ddmo, then use `ddmo predict`.")


def check_output(output: Path | None, *inputs: Path | str | None) -> None:
    """Refuse, before any work, an output that has no place or would replace one of the command's inputs."""
    if output is None:
        return
    if output.is_dir():
        raise ConfigError(f"The output {output} is a folder; name a file.")
    if not output.parent.is_dir():
        raise ConfigError(f"The folder {output.parent} does not exist; make it, or choose another output.")
    if output.exists() and any(each and Path(each).exists() and output.samefile(each) for each in inputs):
        raise ConfigError(f"The output {output} is also an input, and would be overwritten; choose another name.")
