"""Each folder is one pack. Its `build(assistant)`, or `build(assistant, settings)`, returns a `Pack`."""
