"""Decks for the lecture plans of instructors.md, made of what the notebooks have stored.

plans.py reads the plans, and exhibits.py turns each link into slides, reading the book through
pages.py. deck.py sets the slides on the layouts of master.py, and text.py sets their words.
"""
