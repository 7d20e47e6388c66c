"""Labelling intensive search without a movement model.

Start at `classifying.classify_tracks`. It finds each animal's `speeds` and turns, labels its steps by one of the
`methods`, and gathers the labels into `bouts`.
"""
