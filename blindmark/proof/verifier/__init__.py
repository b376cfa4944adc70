"""Check a blindmark export: python3 verify.py [FOLDER] [--json]

It prints one line for each check, and exits 1 if any fails. It needs Python 3.9 or later and
nothing else, changes nothing, and shares no code with the analysis that it checks.
"""
