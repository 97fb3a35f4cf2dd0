"""Reading a sentence as a list of the default model's actions."""
