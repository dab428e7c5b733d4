import sys

from reshift.cli.main import main

sys.exit(main())
