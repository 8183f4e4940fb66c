"""Models that label sentences and phrases: the rows of the paper's Table 1, and a transformer.

registry.py lists them by name, and base.py says what each must offer.
"""
