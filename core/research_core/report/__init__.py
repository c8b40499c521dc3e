"""A report as HTML, for the plugin and the gateway. The report and its evidence are both untrusted."""

from research_core.report.page import STYLESHEET, render_page, render_report

__all__ = ["STYLESHEET", "render_page", "render_report"]
