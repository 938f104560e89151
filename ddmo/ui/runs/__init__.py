"""The Runs page: one search, while it waits, runs and after it has ended."""
