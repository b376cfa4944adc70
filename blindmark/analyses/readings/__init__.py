"""Accuracy under each reader's marks, and the comparison of two conditions."""
