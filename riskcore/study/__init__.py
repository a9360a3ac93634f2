"""A study: settings, fitted models and their validation. A model file is a saved study."""
