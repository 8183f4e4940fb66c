"""The recursive neural network (Iyyer et al. 2014, section 2).

network.py has the equations, training.py minimises them, and model.py labels phrases with the
result.
"""
