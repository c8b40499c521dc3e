"""No text crashes a parser, or takes it time that grows faster than the text. `make fuzz` runs these."""

import os
import re

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from research_runner.model import chat_api, responses_api
from tests.fuzz import drivers
from tests.fuzz.growth import Pump, fault_in
from tests.fuzz.targets import ONCE_SLOW, TARGETS

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES") or 500)
fuzzing = settings(derandomize=False, max_examples=EXAMPLES, suppress_health_check=list(HealthCheck))


def texts(pieces, least=0, most=30):
    return st.lists(st.sampled_from(pieces), min_size=least, max_size=most).map("".join)


@pytest.mark.parametrize("name", TARGETS)
def test_no_text_crashes_it(name):
    parse, pieces = TARGETS[name]

    @fuzzing
    @given(st.lists(texts(pieces) | st.text(max_size=5), max_size=3).map("".join))
    def run(text):
        parse(text)

    run()


@pytest.mark.parametrize("name", TARGETS)
def test_its_time_grows_no_faster_than_its_input(name):
    parse, pieces = TARGETS[name]
    pumps = [*ONCE_SLOW, *(Pump(piece, "a", "a") for piece in pieces)]
    # A slow path may run only when the text holds something else, anywhere in it.
    pumps += [Pump(piece + end, suffix="".join(pieces)) for piece in pieces for end in ("", "\n")]
    ends = texts(pieces, most=2) | texts(pieces, most=12)

    # Hypothesis only draws them: it would take a slow run that it cannot repeat for a flaky test.
    @settings(fuzzing, max_examples=EXAMPLES // 2, phases=[Phase.generate])
    @given(st.builds(Pump, texts(pieces, 1, 3), ends, ends, texts(pieces, most=1)))
    def draw(pump):
        pumps.append(pump)

    draw()
    faults = []
    for pump in pumps:
        try:
            faults += filter(None, [fault_in(parse, pump, is_suspect=pump in ONCE_SLOW)])
        except Exception as error:
            faults.append(f"{pump} raises {error!r:.200}")
        if len(faults) == 3:
            break
    assert not faults, "\n".join(faults)


KEYS = """choices delta message content tool_calls function name arguments index id type finish_reason error
    response output item status text refusal signature"""
WORDS = """a { } stop length message output_text function_call reasoning response.completed
    response.output_item.done"""
objects = st.recursive(
    st.none() | st.integers(0, 1) | st.sampled_from(WORDS.split()),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4)
    ),
    max_leaves=8,
)
events = st.one_of(
    objects.filter(lambda value: isinstance(value, dict)),
    objects.map(lambda value: {"choices": [value]}),
    objects.map(lambda value: {"choices": [{"delta": value}]}),
    objects.map(lambda value: {"choices": [{"delta": {"tool_calls": [value]}}]}),
    objects.map(lambda value: {"type": "response.output_item.done", "item": value}),
    objects.map(lambda value: {"type": "response.completed", "response": value}),
)


@pytest.mark.parametrize("api", [chat_api, responses_api], ids=["chat", "responses"])
@fuzzing
@given(st.lists(events, max_size=4))
def test_no_shape_of_event_crashes_a_stream_reader(api, events):
    drivers.stream(api, events)


@pytest.mark.parametrize(("pattern", "is_slow"), [("a+", False), ("a+c", True), ("(a+)+c", True)])
def test_the_measure_tells_a_slow_pattern_from_a_linear_one(pattern, is_slow):
    assert bool(fault_in(re.compile(pattern).findall, Pump("a"))) == is_slow
