"""Weekly and monthly price reports: their figures, their wording and their file formats."""
