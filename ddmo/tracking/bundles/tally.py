"""What an export or an import did."""

from dataclasses import dataclass, field

from ddmo.data.wording import counted


@dataclass
class Tally:
    #: The run of each of the bundle's searches, in this store.
    run_ids: list[str] = field(default_factory=list)
    #: How many of each were written.
    searches: int = 0
    trials: int = 0
    models: int = 0
    studies: int = 0
    tables: int = 0
    #: How many models were left out because they hold feature rows.
    withheld: int = 0
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        counts = (
            (self.searches, "search", "searches"),
            (self.trials, "trial", "trials"),
            (self.models, "model", "models"),
            (self.studies, "study", "studies"),
            (self.tables, "table", "tables"),
        )
        *first, last = [f"{n:,} {one if n == 1 else many}" for n, one, many in counts if n] or ["nothing new"]
        return f"{', '.join(first)} and {last}" if first else last

    def remarks(self, option: str) -> list[str]:
        """`option` is what the user's door calls `share_data`."""
        withheld = f"Left out for holding feature rows: {counted(self.withheld, 'model')}; {option} takes them along."
        return self.notes + [withheld] * bool(self.withheld)
