"""The `Result` of a study, and its folder."""
