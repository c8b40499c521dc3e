"""What one server has shown of itself, and the sizes that follow from it."""

from dataclasses import dataclass, field

from research_runner.model.messages import Purpose

_USUAL_OUTPUT: dict[Purpose, int] = {
    "plan": 300,
    "research": 150,
    "review": 300,
    "write": 1500,
    "judge": 500,
    "screen": 50,
}
_LEAST_WINDOW = 2048  # after one overflow; each further one lowers this floor


@dataclass
class Quirks:
    """Stored as JSON with the thread, so a new field needs a default."""

    window: int
    """The context that it really has."""
    undercount: int = 0
    """The most by which its count of a request has passed our estimate."""
    longest: dict[str, int] = field(default_factory=dict)
    """Its longest reply for each purpose."""
    unwanted: list[str] = field(default_factory=list)
    """The optional fields that it refuses."""

    def room(self, cap: int | None) -> int:
        """The largest request that leaves room for a reply, given the profile's cap on one."""
        return max(self.window - (cap or min(self.window // 4, 8192)), self.window // 2)

    def expected_output(self, purpose: Purpose) -> int:
        return min(max(_USUAL_OUTPUT[purpose], self.longest.get(purpose, 0)), self.window)

    def note_reply(self, purpose: Purpose, *, undercount: int, output: int) -> None:
        self.undercount = max(self.undercount, undercount)
        if output > self.expected_output(purpose):
            self.longest[purpose] = output

    def note_overflow(self, size: int, stated: int | None, *, cap: int | None, times: int) -> None:
        """A request of `size` was refused, which makes `times` refusals for one call."""
        is_explained = stated and stated < min(self.window, size + (cap or 0))
        self.window = min(self.window, stated or self.window)
        # Otherwise the server counts more than we do. Fixed steps give every attempt the same window.
        while not is_explained and self.room(cap) >= size and self.window > _LEAST_WINDOW // times:
            self.window = self.window * 3 // 4
