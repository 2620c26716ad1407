"""What is shown in the source itself: lenses and hovers."""
