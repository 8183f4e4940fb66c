"""Constituency parsing, with the bundled model or with Stanza.

Start with parser.py, which chooses between the two, caches trees and spreads the work over cores.
"""
