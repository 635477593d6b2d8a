"""What a user has done with a set of images: dots, areas, templates and corrections, and the file that keeps them."""

SUFFIX = ".unclump-project"
