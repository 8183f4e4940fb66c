"""Tools that know nothing of politics: errors, progress, arrays, batches and the cluster.

Start with errors.py, whose `InputError` is the one error that users see.
"""
