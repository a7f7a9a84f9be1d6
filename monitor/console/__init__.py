"""What the console and the API do, as blocking functions over the store. Nothing here knows of HTTP.

What comes out is fit to show to any user. Whether a user's role allows a call is the caller's to check.
"""
