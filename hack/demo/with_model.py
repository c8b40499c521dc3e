"""Run a command with the real small model at MODEL_URL: python -m hack.demo.with_model COMMAND..."""

import os
import subprocess
import sys

from hack.demo import small_model
from hack.demo.console import DemoError

if __name__ == "__main__":
    try:
        small_model.prepare()
    except DemoError as error:
        sys.exit(f"error: {error}")
    with small_model.serve() as url:
        sys.exit(
            subprocess.call(
                sys.argv[1:], env={**os.environ, "MODEL_URL": url, "MODEL_NAME": small_model.NAME}
            )
        )
