"""What `diff: auto` holds back, and by which rule."""
