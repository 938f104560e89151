"""The Model page: how a model errs, why it answers as it does, and predictions from it."""
