from sublens.text import printable


class SublensError(Exception):
    """A problem that the user can fix. Its message is one line that names the cause."""

    def _render_traceback_(self) -> list[str]:
        """Jupyter shows this in place of a traceback."""
        return [printable(str(self))]
