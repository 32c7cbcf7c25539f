"""`python -m neonbook` is the `neonbook` command."""

import sys

from neonbook.cli import main

if __name__ == "__main__":
    sys.exit(main())
