"""Any one trial as a short scikit-learn script that reproduces its score."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ddmo.api.scripts.replay import Replay, replay
from ddmo.api.scripts.writer import FOLDS_SUFFIX, ROWS_SUFFIX, ScriptWriter
from ddmo.errors import ConfigError
from ddmo.tracking.queries import get_search
from ddmo.tracking.store import open_store

__all__ = ["ScriptWriter", "data_files", "export_script", "replay"]


def export_script(
    run_id: str,
    trial: int | None = None,
    store: str | Path | None = None,
    *,
    path: str | Path | None = None,
    data: Any = None,
    space: Callable[[Any], Any] | None = None,
) -> str:
    """The script of a search's trial, by default its best. It reads two files: the training rows, and the folds.

    Given a `path`, the script is written there, with the two beside it. Otherwise they go to the local `.ddmo` folder.
    `data` is the search's table, if this machine lacks it; `space` is the search's function, if it had one.
    """
    search = get_search(open_store(store), run_id)
    again = replay(search, trial, data, space)
    if path is None:
        folder, stem = search.store.location.home / "scripts", f"{search.run_id[:8]}_trial_{again.trial.number}"
        script, files = ScriptWriter(again).text(stem, folder), data_files(again, stem)
    else:
        if Path(path).suffix != ".py":
            raise ConfigError(f"The script cannot be written to {path}; give a name that ends in .py.")
        folder, stem = Path(path).parent, Path(path).stem
        script = ScriptWriter(again).text(stem, None)
        files = data_files(again, stem) | {f"{stem}.py": script.encode()}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (folder / name).write_bytes(content)
    except OSError as error:
        raise ConfigError(f"The script's files cannot be written to {folder} ({error.strerror}); check it.") from None
    return script


def data_files(again: Replay, stem: str) -> dict[str, bytes]:
    return {stem + ROWS_SUFFIX: again.rows_file(), stem + FOLDS_SUFFIX: again.folds_file()}
