"""The language into which a scorer is translated, for a calculator to run."""
