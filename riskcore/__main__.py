"""python -m riskcore"""

from riskcore.cli.main import main

if __name__ == "__main__":
    main()
