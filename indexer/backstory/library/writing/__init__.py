"""How turns get into the library: from a source, or from another library."""
