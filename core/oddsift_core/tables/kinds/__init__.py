"""What a column's cells spell: numbers, dates, booleans or text. Whole columns at a time."""
