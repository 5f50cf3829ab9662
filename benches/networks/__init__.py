"""What the benchmarks of networks share: the models, the peers, and timing a process."""
