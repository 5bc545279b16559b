"""Hand history to the next agent, or to a person in a hurry."""
