"""Partitions of the feature space. A row lies in exactly one region of each partition.

Every family has `sizes`, its partitions' numbers of regions (at most 256), and
`assign(features)`, a `uint8` matrix of rows by partitions.
"""
