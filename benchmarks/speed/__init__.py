"""Every figure for speed, each as a ratio in one run."""
