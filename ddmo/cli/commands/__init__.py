"""Every module here is imported at start-up, so each keeps its heavy imports inside its commands' bodies."""
