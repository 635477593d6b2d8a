"""Reading and writing files. Other tools' coordinate conventions are converted here and nowhere else."""
