"""Class, access and direction of every line, whatever the layout of its table."""
