"""The user's tables of indicators: reading them, and matching their rows to places."""
