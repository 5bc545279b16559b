"""Take history out of the library, and into it: backups, exports and imports."""
