"""The paths that use the model's own attention: "cached" with its own cache, and "plain" without.

Padding corrupts a recurrent state. So `prefill` extends many prefixes at once by segments of equal
length, and only `scoring`, which discards the resulting state, pads its rows on the right.
"""
