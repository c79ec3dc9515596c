"""What is said of a review: a row's explanation, learned rules, drift and the export."""
