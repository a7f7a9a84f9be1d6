"""From a stored event to a message that has arrived."""
