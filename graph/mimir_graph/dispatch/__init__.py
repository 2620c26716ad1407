"""From the demands of sites to the functions that they can run."""
