import sys

from symprior.cli import main

sys.exit(main())
