"""From bytes to plain data and single values, and the words that refuse them."""
