"""The weekly report. It composes the analyses and their charts, and defines no metric of its own."""

from sublens.report.document import Report, report

__all__ = ["Report", "report"]
