"""Jobs for the `kronmark` command, each with its files and a peer."""
