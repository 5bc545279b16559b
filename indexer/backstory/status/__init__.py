"""What is indexed, and what is amiss."""
