"""Language models as workers: what they are asked, how, and what they replied."""
