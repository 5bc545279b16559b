"""The steps of indexing, each one class. `pipeline` holds their order."""
