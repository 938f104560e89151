"""How MLflow opens a ddmo model. This file travels with each logged model, beside a zip of the prediction code."""

import sys
from importlib.metadata import distributions
from pathlib import Path
from typing import Any


class _Model:
    def __init__(self, predictor: Any) -> None:
        self.predictor = predictor

    def predict(self, rows: Any) -> Any:
        import numpy as np
        import pandas as pd
        from mlflow.exceptions import MlflowException

        from ddmo.errors import DdmoError

        if isinstance(rows, dict):
            rows = pd.DataFrame(
                {name: cells if np.ndim(cells) else [np.asarray(cells).item()] for name, cells in rows.items()}
            )
        elif isinstance(rows, list | np.ndarray) and len(rows) and isinstance(rows[0], dict):
            rows = pd.DataFrame(list(rows))
        try:
            return self.predictor.predict_frame(rows)
        except DdmoError as error:  # A server passes on only its own errors' messages.
            raise MlflowException.invalid_parameter_value(str(error)) from error


def _load_pyfunc(model_file: str) -> _Model:
    # An installed ddmo is used where there is one, but not the other project that has the same import name.
    if not any(distributions(name="ddmo-automl")):
        sys.path.insert(0, str(Path(model_file).with_name("code") / "ddmo_code.zip"))
    from ddmo.predictor import read_model

    return _Model(read_model(model_file))
