"""Photos and video in and out, cropping and pasting back."""
