"""Compiled players. One folder, because a kernel's cache watches only its own and the core."""
