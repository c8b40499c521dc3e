"""Record what a release stores and offers, for every later release to be tested against."""
