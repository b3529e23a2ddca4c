"""Running compiled code safely: compiling, caching, threads, and checks on input."""
