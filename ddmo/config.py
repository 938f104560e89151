"""The options of a search: one frozen record that the form, the flags, config files and the log all share.

Only shapes are checked here. The engine checks names against the registries, and the data layer against the table.
"""

from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_serializer, model_validator

from ddmo.errors import ConfigError, unknown_name

Task = Literal["classification", "regression"]
Kind = Literal["number", "category", "boolean", "date", "text"]
# Windows' code pages: Western, Central European, Cyrillic, Greek, Turkish, Hebrew, Arabic, Baltic, Vietnamese, Thai,
# Japanese, simplified Chinese, Korean and traditional Chinese.
CodePage = Literal[
    "cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp1258", "cp874",
    "cp932", "cp936", "cp949", "cp950",
]  # fmt: skip
Label = bool | int | float | str
Names = Annotated[tuple[str, ...], BeforeValidator(lambda names: (names,) if isinstance(names, str) else names)]
Location = Annotated[str, BeforeValidator(lambda place: str(place) if isinstance(place, PurePath) else place)]

DEFAULT_SECONDS = 60.0
MAX_SEED = 2**31 - 1


class Options(BaseModel):
    """Validated options whose faults come out as one sentence."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    def __init__(self, **options: Any) -> None:
        try:
            super().__init__(**options)
        except ValidationError as error:
            raise ConfigError(self._explain(error)) from None

    @classmethod
    def _explain(cls, error: ValidationError) -> str:
        fault = error.errors()[0]
        if fault["type"] == "value_error":
            return str(fault["ctx"]["error"])
        name = str(fault["loc"][0])
        if fault["type"] == "extra_forbidden":
            return unknown_name("option", name, cls.model_fields)
        if fault["type"] == "missing":
            return f"The option {name} is needed: {cls.model_fields[name].description}"
        return f"The option {name} cannot be {fault['input']!r}: {fault['msg'].replace('Input should', 'it must')}."

    def replace(self, **changes: Any) -> Self:
        return type(self)(**{**dict(self), **changes})


class ReadOptions(Options):
    """What settles a file that can be read in more than one way."""

    sheet: str | None = Field(default=None, description="The workbook's sheet to read.")
    encoding: CodePage | None = Field(default=None, description="The code page of text that is not Unicode.")
    decimal: Literal[".", ","] | None = Field(default=None, description="The decimal mark, where it is ambiguous.")
    date_order: Literal["dmy", "mdy"] | None = Field(default=None, description="Day or month first, where ambiguous.")
    kinds: dict[str, Kind] = Field(default={}, description="Columns whose kind is set, not guessed.")


class SearchConfig(ReadOptions):
    """Everything that decides a search, apart from its rows."""

    target: str = Field(description="The column to predict.")
    task: Task | None = Field(default=None, description="Classification or regression; guessed if unset.")
    positive: Label | None = Field(default=None, description="The positive of two classes; the rarer if unset.")
    exclude: Names = Field(default=(), description="Columns to leave out.")
    keep: Names = Field(default=(), description="Columns to use even if the audit would leave them out.")

    metric: str | None = Field(default=None, description="The score to search on; roc_auc, log_loss or rmse if unset.")
    strategy: str = Field(default="auto", description="How trials are proposed.")
    strategy_options: dict[str, Any] = Field(default={}, description="The strategy's own settings.")
    families: Names | None = Field(default=None, description="Search exactly these model families.")
    space: dict[str, dict[str, Any]] | Callable[..., Any] | str | None = Field(
        default=None, description="Per family and knob: a value, a list of choices, or low, high and log."
    )
    warm_start: bool = Field(default=False, description="Start from the best settings on similar tables in the store.")

    time_budget: float | None = Field(default=DEFAULT_SECONDS, gt=0, description="Wall seconds from start to result.")
    n_trials: int | None = Field(default=None, ge=1, description="Search trials to run, baselines not counted.")
    trial_timeout: float | None = Field(default=None, gt=0, description="Seconds that one fold of a trial may take.")
    pruner: Literal["median"] | None = Field(default=None, description="Stop poor trials before their last fold.")
    plateau: int | None = Field(default=None, ge=1, description="End after this many trials that gain only noise.")

    test_ratio: float | None = Field(default=0.2, description="The share of rows locked away as the test set.")
    folds: int = Field(default=5, ge=2, le=100, description="Cross-validation folds.")
    group: str | None = Field(default=None, description="A column whose groups stay on one side of every split.")
    time: str | None = Field(default=None, description="A column of time order; no model trains on its future.")
    seed: int = Field(default=0, ge=0, le=MAX_SEED, description="Moves the search.")
    split_seed: int = Field(default=0, ge=0, le=MAX_SEED, description="Moves the test rows and the folds.")

    max_members: int | None = Field(
        default=None, ge=1, description="Blend up to this many trials; if unset, only auto and stack blend."
    )
    refit: bool | None = Field(
        default=None, description="Refit the winner on every row after scoring; if unset, on small or timed tables."
    )
    false_positive_cost: float | None = Field(default=None, gt=0, description="The cost of a false alarm.")
    false_negative_cost: float | None = Field(default=None, gt=0, description="The cost of a missed positive.")

    workers: int | None = Field(default=None, ge=1, description="Worker processes; one per core if unset.")
    cluster: str | None = Field(default=None, description="A Dask scheduler's address.")
    store: Location | None = Field(default=None, description="An MLflow tracking URI, or a folder.")
    experiment: str | None = Field(default=None, min_length=1, max_length=400, description="The MLflow experiment.")
    name: str | None = Field(default=None, min_length=1, max_length=200, description="This search's name.")
    log_models: Literal["finalists", "all"] = Field(default="finalists", description="Whose models are logged.")
    share_data: bool = Field(default=False, description="Let models that hold feature rows reach a remote store.")

    @model_validator(mode="before")
    @classmethod
    def _count_lifts_the_clock(cls, options: dict[str, Any]) -> dict[str, Any]:
        return {"time_budget": None, **options} if options.get("n_trials") is not None else options

    @model_validator(mode="after")
    def _check_agreement(self) -> Self:
        if self.test_ratio is not None and not 0 < self.test_ratio < 1:
            raise ValueError(f"The option test_ratio must lie between 0 and 1, such as 0.2, not {self.test_ratio:g}.")
        if self.families == ():
            raise ValueError("The option families is empty; name at least one family, or leave it unset.")
        for option, columns in (("exclude", self.exclude), ("group", [self.group]), ("time", [self.time])):
            if self.target in columns:
                raise ValueError(f"The target {self.target!r} cannot also be in {option}; name another column there.")
        if (self.false_positive_cost is None) != (self.false_negative_cost is None):
            raise ValueError("Give both false_positive_cost and false_negative_cost, or neither.")
        return self

    @field_serializer("space", when_used="json")
    def _name_a_function(self, space: Any) -> Any:
        return f"{space.__module__}.{getattr(space, '__qualname__', 'build')}" if callable(space) else space

    def save(self, path: str | Path) -> None:
        Path(path).write_text(self.to_yaml(), encoding="utf-8")

    def to_yaml(self) -> str:
        """The options as a config file. The store is left out: it is the machine's, and may hold a password."""
        return yaml.safe_dump(self.model_dump(mode="json", exclude={"store"}), sort_keys=False, allow_unicode=True)

    @classmethod
    def load(cls, path: str | Path, **overrides: Any) -> Self:
        """Read a YAML or JSON config file, with `overrides` on top."""
        try:
            options = yaml.safe_load(Path(path).read_bytes())
        except OSError as error:
            raise ConfigError(f"The config file {path} cannot be opened ({error.strerror}); check the path.") from None
        except yaml.YAMLError as error:
            raise ConfigError(f"The config file {path} is not YAML or JSON: {' '.join(str(error).split())}.") from None
        if not isinstance(options, dict):
            raise ConfigError(f"The config file {path} must map option names to values, such as 'target: y'.")
        return cls(**{**{str(name): value for name, value in options.items()}, **overrides})
