"""Real servers and stand-ins for the tests, the benchmarks and the demo."""
