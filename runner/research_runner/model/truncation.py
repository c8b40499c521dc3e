"""Notice a server that silently cuts a long prompt to its window, as Ollama does. Only its count shows it."""

from research_core.prose.scripts import length_in_words
from research_runner.model.messages import Request

# No server keeps less than half of a 2,048-token window, so a lower count is just a wrong one.
_LEAST_KEPT = 1016
_MOST_CHARACTERS_A_TOKEN = 5


class TruncationDetector:
    def __init__(self) -> None:
        self._smallest: dict[int, int] = {}
        """By each count that the server has given, the least that we estimated for such a request."""

    def was_cut(self, request: Request, counted: int) -> bool:
        estimate = request.tokens
        smallest = self._smallest[counted] = min(estimate, self._smallest.get(counted, estimate))
        is_made_up = smallest < counted  # it gave this count for a request that cannot have been so long
        if counted < _LEAST_KEPT or is_made_up:
            return False
        texts = [message.text for message in request.messages]
        # No tokenizer takes less than a token a word. A table's bars may well share one.
        if counted < sum(length_in_words(text.replace("|", " ")) for text in texts):
            return True
        # A count that stops at a usual window's size needs less proof.
        is_at_an_edge = any(abs(counted - 2**power) <= 4 for power in range(10, 21))
        is_low = counted * _MOST_CHARACTERS_A_TOKEN < sum(map(len, texts))
        return is_at_an_edge and (is_low or estimate > 1.1 * smallest)
