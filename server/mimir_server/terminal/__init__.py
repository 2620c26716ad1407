"""Answers as the command line prints them.

In comes the JSON of an answer; out go trees of text, diagrams, Markdown or SARIF. Read `output.py` first.
"""
