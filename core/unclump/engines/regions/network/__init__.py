"""The small network that turns an image into a surface with one bump per object."""
