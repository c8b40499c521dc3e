name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  # Docker answers on these runners, so the end-to-end tests use kind.
  kind:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0  # the upgrade test builds the last release
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - name: Install PgBouncer
        run: sudo apt-get update && sudo apt-get install --yes pgbouncer
      # Ubuntu restricts the user namespace in which the tests seal their network.
      - name: Allow user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
      - run: make test-upgrade
      - run: make test-slow
      - run: make demo MODEL=scripted
