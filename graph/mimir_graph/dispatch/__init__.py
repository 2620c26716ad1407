"""From the obligations of sites to the functions that they can run."""
