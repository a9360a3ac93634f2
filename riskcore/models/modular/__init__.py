"""The modular max-cut risk stratifier: Samadi et al., Sci Rep 14:5725 (2024)."""
