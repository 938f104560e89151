"""What is measured on one table. Each function runs in a new process, in a folder that holds `table.csv`."""

import subprocess
import sys
import timeit
from functools import partial
from statistics import median

from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

import ddmo
from benchmarks.scale.meter import format_seconds, metered
from benchmarks.scale.tables import Shape, generate
from ddmo.data import load_table, prepare, write_table
from ddmo.search.strategies import STRATEGIES

TABLE = "table.csv"
_MOST_CELLS = 20_000_000
_BOOSTER_LEVELS = 255


def write(shape: Shape) -> None:
    write_table(generate(shape), TABLE)


def _warm_up() -> None:
    ddmo.run(generate(Shape(600, 12, 3, (0, 0))), "y", n_trials=4)


def _command(*words: str) -> str:
    return metered(lambda: subprocess.run([sys.executable, "-m", "ddmo", *words], check=True, capture_output=True))[1]


def python(shape: Shape) -> dict[str, str]:
    _warm_up()
    cells = {"Read the CSV file": metered(lambda: len(ddmo.read_table(TABLE)))[1]}
    cells["Split and audit"] = metered(partial(prepare, load_table(TABLE), ddmo.SearchConfig(target="y")))[1]
    result, cells["Default search"] = metered(lambda: ddmo.run(TABLE, "y", time_budget=shape.seconds[0]))
    cells["Its budget"] = f"{shape.seconds[0]:g} s"
    closing = result.record.seconds - result.history[-1].finished_at
    cells["Of it, the blend, final fit and test scores"] = format_seconds(closing)
    cells["Save the model"] = metered(lambda: ddmo.save_model(result.model, "model.ddmo"))[1]
    model, cells["Load it"] = metered(lambda: ddmo.load_model("model.ddmo"))
    rows = generate(shape._replace(rows=_MOST_CELLS // shape.columns), seed=1)
    row_seconds = median(timeit.repeat(lambda: model.predict(rows[:1]), number=1, repeat=9))
    cells["Predict one row"] = format_seconds(row_seconds)
    predicted, cells["Predict 20 million cells"] = metered(lambda: model.predict_proba(rows))
    cells["Export the search"] = metered(lambda: ddmo.export_bundle("runs.zip", result, share_data=True))[1]
    cells["Import it"] = metered(lambda: ddmo.import_bundle("runs.zip", store="elsewhere"))[1]
    table, rows = generate(shape), rows[:100_000]
    if shape.levels > _BOOSTER_LEVELS:
        table, rows = (each.assign(site=each.site.cat.codes) for each in (table, rows))
    booster = HistGradientBoostingClassifier(random_state=0).fit(table.drop(columns="y"), table.y)
    answers = predicted[: len(rows)], booster.predict_proba(rows.drop(columns="y"))
    scores = (roc_auc_score(rows.y == "yes", each[:, 1]) for each in answers)
    return cells | {"ROC AUC on new rows: ddmo, default booster": ", ".join(f"{score:.4f}" for score in scores)}


def commands(shape: Shape) -> dict[str, str]:
    search = ("run", TABLE, "--target", "y", "--time-budget", str(shape.seconds[1]), "-o", "model.ddmo")
    return {
        "`ddmo run`": _command(*search),
        "Its budget": f"{shape.seconds[1]:g} s",
        "`ddmo predict`, on the same file": _command("predict", "model.ddmo", TABLE, "-o", "predicted.csv"),
    }


def strategies(shape: Shape) -> dict[str, str]:
    _warm_up()
    cells = {"Budget": f"{shape.seconds[1]:g} s"}
    for name in (name for name, strategy in STRATEGIES.items() if strategy.listed):
        result, figures = metered(partial(ddmo.run, TABLE, "y", strategy=name, time_budget=shape.seconds[1]))
        trials = sum(trial.state == "complete" and not trial.baseline for trial in result.history)
        cells[f"`{name}`"] = f"{figures}, {trials}"
    return cells
