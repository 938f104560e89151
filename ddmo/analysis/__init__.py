"""Pure functions of records and models."""
