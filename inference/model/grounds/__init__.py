"""Where trips go: each tagged trip's grounds, how they are blurred, and the habitat that weights them.

A place is a complex number of kilometres from the colony, whose angle is its bearing. Multiplying a trip's places by
one number then turns it about the colony and stretches it.
"""
