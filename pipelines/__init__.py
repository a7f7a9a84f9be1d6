"""The stages of a check, one file each. Failed checks pass through them too, so each ends in a recorded outcome."""
