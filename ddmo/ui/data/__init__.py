"""The Data page: what to predict, the audit, and the table itself."""
