"""What is stored of each block of a body: its payload, and the hashes made from it."""
