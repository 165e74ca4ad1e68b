"""What the product knows and concludes, as immutable typed values."""
