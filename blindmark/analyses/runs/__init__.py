"""Several runs or arms of a study, set beside each other."""
