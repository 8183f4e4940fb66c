"""Steps that several stages take on a study in the same way."""
