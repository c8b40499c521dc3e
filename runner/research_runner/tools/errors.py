"""The errors that reading a page or a file can raise."""

MISSING_PAGE = "The site says that this page does not exist"
"""The reason given for an error page that came with status 200."""


class FetchError(Exception):
    """A page or file could not be read. The reason is shown to the user, and the message to the model."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.reason.rstrip('.')}. Try another source."


class Gone(FetchError):
    """The site works, and says that it has no such page."""


class NotModified(FetchError):
    """The answer to a conditional request: the saved text is still the page's."""


class TooManyRequests(FetchError):
    def __init__(self, reason: str, retry_after: float) -> None:
        super().__init__(reason)
        self.retry_after = retry_after
