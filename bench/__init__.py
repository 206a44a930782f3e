"""Times the programs, the peers and cp, and reports which targets are met. A missed target is not a failure."""
