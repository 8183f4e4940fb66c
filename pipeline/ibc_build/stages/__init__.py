"""A module for each command, which reads a study, calls the other packages and writes the result.

These are the functions that `import ibc_build` offers. No stage imports another: what they
have in common is in shared/.
"""
