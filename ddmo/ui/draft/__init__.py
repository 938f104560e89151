"""The search that is being set up, which the Data and Search pages share."""
