"""A model file as one of MLflow's logged models.

The folder is laid out here because `log_model` works through global state, and takes ten times as long.
"""

import io
import json
import platform
import re
import shutil
import tempfile
import zipfile
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

import ddmo
from ddmo.predictor.files import library_versions
from ddmo.tracking import names
from ddmo.tracking.store import Store

if TYPE_CHECKING:
    from mlflow.entities import LoggedModel

_PACKAGE = Path(ddmo.__file__).parent
_PREDICTION_LAYERS = ("data", "models", "predictor")
_PREDICTION_CODE = (
    "__init__.py",
    "errors.py",
    "config.py",
    "metrics.py",
    *(f"{each}/**/*.py" for each in _PREDICTION_LAYERS),
)
_LOADER = "ddmo_loader"
_EXAMPLE, _REQUEST = "input_example.json", "serving_input_example.json"


@cache
def _code() -> dict[str, bytes]:
    code = io.BytesIO()
    with zipfile.ZipFile(code, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for file in sorted(file for pattern in _PREDICTION_CODE for file in _PACKAGE.glob(pattern)):
            archive.writestr(file.relative_to(_PACKAGE.parent).as_posix(), file.read_bytes())
    loader = Path(__file__).with_name("pyfunc_loader.py").read_bytes()
    return {"code/ddmo_code.zip": code.getvalue(), f"code/{_LOADER}.py": loader}


@cache
def _environment(libraries: tuple[tuple[str, str], ...]) -> dict[str, bytes]:
    pinned = [f"{name}=={number}" for name, number in (("mlflow", version("mlflow")), *libraries)]
    python = platform.python_version()
    conda = {
        "name": "ddmo-model",
        "channels": ["conda-forge"],
        "dependencies": [f"python={python}", "pip", {"pip": pinned}],
    }
    virtual = {"python": python, "build_dependencies": ["pip"], "dependencies": ["-r requirements.txt"]}
    return {
        "requirements.txt": "\n".join(pinned).encode(),
        "conda.yaml": yaml.safe_dump(conda).encode(),
        "python_env.yaml": yaml.safe_dump(virtual).encode(),
    }


def _pins(manifest: dict[str, Any]) -> tuple[tuple[str, str], ...]:
    """The versions that the model was fitted with. An imported model's could be any text, which pip would obey."""
    saved = {name: str(manifest["libraries"].get(name)) for name in library_versions()}
    return tuple(
        (name, saved[name] if re.fullmatch(r"\d[\w.+]*", saved[name]) else installed)
        for name, installed in library_versions().items()
    )


def examples(manifest: dict[str, Any]) -> dict[str, bytes]:
    """One row of each column's typical value, so that no real row is shown."""
    columns = manifest["predictor"]["schema"]["columns"]
    rows = {"columns": [each["name"] for each in columns], "data": [[each["typical"] for each in columns]]}
    return {_EXAMPLE: json.dumps(rows).encode(), _REQUEST: json.dumps({"dataframe_split": rows}, indent=1).encode()}


def read_manifest(model_file: Path | bytes) -> dict[str, Any]:
    with zipfile.ZipFile(io.BytesIO(model_file) if isinstance(model_file, bytes) else model_file) as archive:
        return json.loads(archive.read("manifest.json"))


def log_model(
    store: Store,
    experiment_id: str,
    run_id: str,
    name: str,
    model_file: Path,
    tags: dict[str, str] | None = None,
    begun: "LoggedModel | None" = None,
) -> None:
    """`begun` is the same model, where an earlier attempt broke off."""
    from mlflow.entities import LoggedModelOutput
    from mlflow.models import Model

    client, manifest = store.client, read_manifest(model_file)
    logged = begun or client.create_logged_model(experiment_id, name, run_id, tags, model_type=names.MODEL_TYPE)
    description = Model(run_id=run_id, model_id=logged.model_id, model_size_bytes=model_file.stat().st_size)
    description.saved_input_example_info = {
        "artifact_path": _EXAMPLE,
        "serving_input_path": _REQUEST,
        "type": "dataframe",
        "pandas_orient": "split",
    }
    description.add_flavor(
        "python_function",
        loader_module=_LOADER,
        python_version=platform.python_version(),
        code="code",
        data=names.MODEL_FILE,
        env={"conda": "conda.yaml", "virtualenv": "python_env.yaml"},
    )
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "code").mkdir()
        for file, content in (_code() | _environment(_pins(manifest)) | examples(manifest)).items():
            (folder / file).write_bytes(content)
        description.save(str(folder / "MLmodel"))
        shutil.copyfile(model_file, folder / names.MODEL_FILE)
        store.artifacts(logged.artifact_location).log_artifacts(temporary)
    outputs = client.get_run(run_id).outputs if begun else None
    if not (outputs and any(each.model_id == logged.model_id for each in outputs.model_outputs)):
        client.log_outputs(run_id, [LoggedModelOutput(logged.model_id, step=0)])
    client.finalize_logged_model(logged.model_id, "READY")
