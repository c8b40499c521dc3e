"""The sources that a draft may cite."""

from collections.abc import Callable, Mapping


class KnownSources:
    """The sources' numbers, by each address that led to them."""

    def __init__(
        self,
        addresses: Mapping[str, int],
        canonical: Callable[[str], str | None] = str,
        titles: Mapping[int, str] | None = None,
    ) -> None:
        self.ids = frozenset(addresses.values())
        self.titles = titles or {}
        self._canonical = canonical
        self._by_address = {canonical(address) or address: source for address, source in addresses.items()}

    def find(self, url: str) -> int | None:
        url = f"https://{url}" if url.lower().startswith("www.") else url
        return self._by_address.get(self._canonical(url) or url)
