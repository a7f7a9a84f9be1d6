"""Running without end: what is due, the node that works through the queue, and the service around it."""
