"""The pieces that readers share."""
