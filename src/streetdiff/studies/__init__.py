"""A folder for each question. `common` has what they share, and `questions` finds them.

In a question's folder, `__init__.py` declares its `TABLES`, `run.py` makes them, and `page.py` has
its `REPORT`.
"""
