from ddmo.ui import shell
from ddmo.ui.runs.listing import list_entries, pick_entry
from ddmo.ui.runs.live import is_live, watch
from ddmo.ui.runs.result import show_result

with shell.page("Runs"):
    entries = list_entries()
    if entry := pick_entry(entries):
        if waiting := [each for each in entries if each.id != entry.id and is_live(each.search, each.job)]:
            shell.muted(f"Also under way: {', '.join(f'{each.name} ({each.state})' for each in waiting)}.")
        if is_live(entry.search, entry.job):
            watch(entry.id)
        elif entry.search is not None:
            show_result(entry.search, [each.search for each in entries if each.search])
        elif entry.job is not None and entry.job.error:
            shell.notice(entry.job.error, "error")
        else:
            shell.notice("It was cancelled before it began, so there is no model.")
