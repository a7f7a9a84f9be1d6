"""What was typed into a form, to and from the definitions that the service takes. Pure."""
