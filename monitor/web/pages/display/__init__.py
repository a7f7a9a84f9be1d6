"""Values made ready for a template. Pure: no request, store or clock."""
