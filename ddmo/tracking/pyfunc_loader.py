"""How MLflow opens a ddmo model. This file travels with each logged model, beside a zip of the prediction code."""

import sys
from pathlib import Path
from typing import Any


class _Model:
    def __init__(self, predictor: Any) -> None:
        self.predictor = predictor

    def predict(self, rows: Any) -> Any:
        import pandas as pd

        records = isinstance(rows, list) and bool(rows) and isinstance(rows[0], dict)
        return self.predictor.predict_frame(pd.DataFrame(rows) if records or isinstance(rows, dict) else rows)


def _load_pyfunc(model_file: str) -> _Model:
    # Last on the path, so that an installed ddmo is used where there is one.
    sys.path.append(str(Path(model_file).with_name("code") / "ddmo_code.zip"))
    from ddmo.predictor import read_model

    return _Model(read_model(model_file))
