"""The only place where threads and processes are started, and the locks among processes."""
