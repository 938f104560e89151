"""The model file: a zip of `manifest.json` and skops entries. Opening one runs none of its author's code."""

import io
import json
import logging
import os
import zipfile
from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import ddmo
from ddmo.data import Schema, Target
from ddmo.errors import DdmoError, ModelFileError
from ddmo.predictor import safe
from ddmo.predictor.blend import Blend
from ddmo.predictor.member import Member
from ddmo.predictor.predictor import Predictor
from ddmo.predictor.saved_estimator import SavedEstimator

FORMAT = "ddmo-model"
FORMAT_VERSION = 1
_PREDICTION_LIBRARIES = ("lightgbm", "numpy", "pandas", "pyarrow", "pydantic", "scikit-learn", "scipy", "skops")
_PICKLE_START = b"\x80"

logger = logging.getLogger("ddmo")


@cache
def library_versions() -> dict[str, str]:
    """The libraries that prediction needs."""
    return {name: version(name) for name in _PREDICTION_LIBRARIES}


def model_bytes(model: Predictor | SavedEstimator) -> bytes:
    inner = model if isinstance(model, Predictor) else model.estimator
    manifest = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "ddmo_version": ddmo.__version__,
        "libraries": library_versions(),
        "saved_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "model_class": type(inner).__name__,
        "feature_names": model.feature_names,
        "target_name": model.target_name,
        "metadata": model.metadata,
    }
    if isinstance(model, Predictor):
        entries = {f"members/{trial}.skops": member.packed for trial, member in model.members.items()}
        manifest["predictor"] = {
            "schema": model.schema.to_dict(),
            "target": model.target.to_dict(),
            "members": [member.describe() for member in model.members.values()],
            "blend": asdict(model.blend),
            "threshold": model.threshold,
            "residuals": model.residuals,
        }
    else:
        entries = {"estimator.skops": safe.dumps(model.estimator)}
        safe.loads(entries["estimator.skops"])  # A file that could not be opened again is refused now.
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("manifest.json", json.dumps(manifest, default=_plain))
        for name, packed in entries.items():
            archive.writestr(name, packed)
    return buffer.getvalue()


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    raise ModelFileError(f"The metadata holds a {type(value).__name__}; use text, numbers, lists and dicts.")


def save_model(
    model: Any,
    path: str | Path,
    feature_names: Sequence[str] | None = None,
    target_name: str | None = None,
    metadata: dict[str, Any] | None = None,
) -> Path:
    """Write a search's model, or any fitted scikit-learn estimator, to one file. A search's model knows its names."""
    if not isinstance(model, Predictor | SavedEstimator):
        model = SavedEstimator(model)
    if isinstance(model, SavedEstimator):
        model = _named(model, feature_names, target_name)
    content = model_bytes(replace(model, metadata=model.metadata | (metadata or {})))
    path = Path(path)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise ModelFileError(f"The model cannot be written to {path} ({error.strerror}); check the path.") from None
    return path


def _named(saved: SavedEstimator, feature_names: Sequence[str] | None, target_name: str | None) -> SavedEstimator:
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(saved.estimator)
    except (NotFittedError, TypeError, AttributeError):
        raise ModelFileError("The model is not a fitted scikit-learn estimator; fit one, then save it.") from None
    if feature_names is None:
        feature_names = saved.feature_names or getattr(saved.estimator, "feature_names_in_", None)
    names = None if feature_names is None else [str(name) for name in feature_names]
    if names is not None and len(names) != (width := getattr(saved.estimator, "n_features_in_", len(names))):
        raise ModelFileError(f"The model takes {width} features, not {len(names)}; give one name for each.")
    return replace(saved, feature_names=names, target_name=target_name or saved.target_name)


def read_model(source: str | Path | bytes) -> Predictor | SavedEstimator:
    """Open a model file, given as a path or as its bytes."""
    try:
        content = source if isinstance(source, bytes) else Path(source).read_bytes()
    except OSError as error:
        raise ModelFileError(
            f"The model file {source!s} cannot be opened ({error.strerror}); check the path."
        ) from None
    if content.startswith(_PICKLE_START):
        raise ModelFileError("This file is a pickle, which could run code; save the model with ddmo.save_model.")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return _unpack(json.loads(archive.read("manifest.json")), archive)
    except DdmoError:
        raise
    except Exception as error:  # Damage can surface as almost anything while the parts are put together.
        raise ModelFileError("This file is damaged or is not a ddmo model; get it again from its source.") from error


def _unpack(manifest: dict[str, Any], archive: zipfile.ZipFile) -> Predictor | SavedEstimator:
    if manifest["format"] != FORMAT:
        raise KeyError("format")
    if manifest["format_version"] > FORMAT_VERSION:
        raise ModelFileError(f"This model has the newer format {manifest['format_version']}; upgrade ddmo to open it.")
    for name, installed in library_versions().items():
        if (saved := manifest["libraries"].get(name, installed)) != installed:
            logger.warning("The model was saved with %s %s, and this is %s.", name, saved, installed)
    if "predictor" not in manifest:
        estimator = safe.loads(archive.read("estimator.skops"))
        return SavedEstimator(estimator, manifest["feature_names"], manifest["target_name"], manifest["metadata"])
    parts = manifest["predictor"]
    members = [Member.unpack(each, archive.read(f"members/{each['trial']}.skops")) for each in parts["members"]]
    offsets = parts["blend"]["offsets"]
    return Predictor(
        Schema.from_dict(parts["schema"]),
        Target.from_dict(parts["target"]),
        {member.trial: member for member in members},
        Blend({int(trial): weight for trial, weight in parts["blend"]["weights"].items()}, offsets and tuple(offsets)),
        parts["threshold"],
        tuple(parts["residuals"]),
        manifest["metadata"],
    )
