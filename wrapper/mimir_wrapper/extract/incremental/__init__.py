"""What is kept between compiles."""
