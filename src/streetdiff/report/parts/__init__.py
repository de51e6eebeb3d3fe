"""The sentences, tables and figures that several kinds of result share."""
