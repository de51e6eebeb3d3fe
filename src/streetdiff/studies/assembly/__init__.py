"""From a study to the tables of its result."""
