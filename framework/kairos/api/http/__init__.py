"""What every HTTP request passes through, whichever API it is for."""
