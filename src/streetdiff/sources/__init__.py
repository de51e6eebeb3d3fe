"""Turn a name, a file or an object into raw streets."""
