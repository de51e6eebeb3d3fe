"""Make runs take turns at a file or a folder."""

import errno
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, SoftFileLock, Timeout

from streetdiff.errors import InputError

_NO_LOCKS = (errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP, errno.ENOSYS)
_LONGEST_WAIT_S = 600  # for a marker file, which a run on another machine may have left


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold the lock that is the file `path`, which is there only meanwhile.

    Some network and USB drives have no locks. There, a file's presence is the lock.
    """
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(path))
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                raise
            marker = path.with_name(f"{path.name}-held")
            try:
                held.enter_context(SoftFileLock(marker, timeout=_LONGEST_WAIT_S))
            except Timeout:
                raise InputError(
                    f"{marker} says that another run is writing there. If none is, delete it."
                ) from None
        try:
            yield
        finally:
            # Removed while it is held, so that a run that waits locks a new file.
            with suppress(OSError):  # Windows removes it on release
                path.unlink()
