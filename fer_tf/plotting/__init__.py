"""What pictures are made with, for a method's report as for the rest."""
