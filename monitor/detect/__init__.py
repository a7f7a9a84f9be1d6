"""From an old and a new version to a verdict. Pure: values in, values out."""
