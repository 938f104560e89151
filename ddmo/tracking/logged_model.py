"""A model file as one of MLflow's logged models.

The folder is laid out here because `log_model` works through global state, and takes ten times as long.
"""

import io
import platform
import shutil
import tempfile
import zipfile
from functools import cache
from importlib.metadata import version
from pathlib import Path

import yaml

import ddmo
from ddmo.predictor.files import library_versions
from ddmo.tracking import names
from ddmo.tracking.store import Store

_PACKAGE = Path(ddmo.__file__).parent
_PREDICTION_CODE = ("__init__.py", "errors.py", "config.py", "metrics.py", "data/*.py", "models/*.py", "predictor/*.py")
_LOADER = "ddmo_loader"


@cache
def _common_files() -> dict[str, bytes]:
    code = io.BytesIO()
    with zipfile.ZipFile(code, "w") as archive:
        for file in sorted(file for pattern in _PREDICTION_CODE for file in _PACKAGE.glob(pattern)):
            archive.writestr(file.relative_to(_PACKAGE.parent).as_posix(), file.read_bytes())
    pinned = [f"{name}=={number}" for name, number in ({"mlflow": version("mlflow")} | library_versions()).items()]
    python = platform.python_version()
    conda = {
        "name": "ddmo-model",
        "channels": ["conda-forge"],
        "dependencies": [f"python={python}", "pip", {"pip": pinned}],
    }
    virtual = {"python": python, "build_dependencies": ["pip"], "dependencies": ["-r requirements.txt"]}
    return {
        "code/ddmo_code.zip": code.getvalue(),
        f"code/{_LOADER}.py": Path(__file__).with_name("pyfunc_loader.py").read_bytes(),
        "requirements.txt": "\n".join(pinned).encode(),
        "conda.yaml": yaml.safe_dump(conda).encode(),
        "python_env.yaml": yaml.safe_dump(virtual).encode(),
    }


def log_model(store: Store, experiment_id: str, run_id: str, name: str, model_file: Path) -> None:
    from mlflow.entities import LoggedModelOutput
    from mlflow.models import Model

    client = store.client
    logged = client.create_logged_model(experiment_id, name, source_run_id=run_id, model_type="ddmo")
    description = Model(run_id=run_id, model_id=logged.model_id, model_size_bytes=model_file.stat().st_size)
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
        for file, content in _common_files().items():
            (folder / file).write_bytes(content)
        description.save(str(folder / "MLmodel"))
        shutil.copyfile(model_file, folder / names.MODEL_FILE)
        client.log_model_artifacts(logged.model_id, temporary)
    client.log_outputs(run_id, [LoggedModelOutput(logged.model_id, step=0)])
    client.finalize_logged_model(logged.model_id, "READY")
