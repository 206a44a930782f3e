"""Seeds for the fuzzers, and mutations of real models."""
