"""Which fields a body reads, writes and changes through a borrow or a cell."""
