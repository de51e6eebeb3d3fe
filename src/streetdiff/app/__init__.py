"""`streetdiff app`: a page on the user's machine, as a thin front on the public functions.

The server imports no geospatial library. All that reads streets is in `worker`, in other processes.
"""
