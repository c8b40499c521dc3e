"""Run a command with the real small model at MODEL_URL: python -m hack.demo.with_model COMMAND...

Both run in one sealed network. On its own, pytest would make another, from which the model is out of reach.
"""

import os
import subprocess
import sys

from hack.demo import small_model
from hack.demo.console import DemoError
from tests.support import installer, seal

if __name__ == "__main__":
    try:
        small_model.prepare()
    except DemoError as error:
        sys.exit(f"error: {error}")
    with installer.serving():
        seal.seal()
        with small_model.serve() as url:
            env = {**os.environ, "MODEL_URL": url, "MODEL_NAME": small_model.NAME}
            sys.exit(subprocess.call(sys.argv[1:], env=env))
