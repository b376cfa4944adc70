"""Any one figure, broken down by group or compared between models."""
