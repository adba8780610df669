import sys

from siamese_surf.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
