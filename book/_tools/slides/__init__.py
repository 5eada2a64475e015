"""Decks for the lecture plans of instructors.md, made of what the notebooks have stored.

plans.py reads the plans, exhibits.py turns each of their links into slides, and deck.py sets those
on the layouts of master.py, with text.py for their words.
"""
