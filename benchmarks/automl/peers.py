"""An environment for each peer, made on first use."""

import subprocess
import venv
from pathlib import Path

SECONDS = 60
ENVIRONMENTS = {"autogluon_best": "autogluon", "autogluon_medium": "autogluon", "flaml": "flaml"}

# fastai goes in without its dependencies, which would pull in a second build of torch.
_INSTALLS = {
    "flaml": ["flaml[automl]==2.8.* lightgbm xgboost-cpu catboost"],
    "autogluon": [
        "torch==2.13.0 autogluon.tabular[lightgbm,catboost,xgboost]==1.6.3 matplotlib rich pillow",
        "--no-deps fastai<2.8.8 fastcore<1.9 fastprogress<1.1 fasttransform==0.0.2 fastdownload==0.0.7 "
        "plum-dispatch<2.10 beartype",
    ],
}


def environment(tool: str, parent: Path) -> Path:
    """The Python that has this peer."""
    folder = parent / ENVIRONMENTS[tool]
    python, ready = folder / "bin" / "python", folder / "ready"
    if not ready.exists():
        venv.create(folder, with_pip=True)
        for packages in _INSTALLS[ENVIRONMENTS[tool]]:
            subprocess.run([python, "-m", "pip", "install", "--quiet", *packages.split()], check=True)
        ready.touch()
    return python
