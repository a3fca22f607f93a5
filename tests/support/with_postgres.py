"""Runs a command with the URL of a throwaway PostgreSQL server in SCRATCH_POSTGRES.

Usage, in the folder tests: python -m support.with_postgres COMMAND...
"""

import os
import subprocess
import sys

from support.postgres import shared_server

if __name__ == "__main__":
    variables = os.environ | {"SCRATCH_POSTGRES": shared_server().url()}
    sys.exit(subprocess.run(sys.argv[1:], env=variables).returncode)
