"""What is stored for searching: passages, their postings and their vectors."""
