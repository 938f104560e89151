"""The one trial loop, and what it is made of: spaces, strategies, workers, the journal and the record."""
