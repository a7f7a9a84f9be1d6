"""From the bytes of a reply to the content that is watched. Pure: values in, values out."""
