"""A module for each thing that a study reports: its figures, its limits and its section."""
