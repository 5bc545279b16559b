"""Join sessions to git by the lines that they wrote. All of it is inferred."""
