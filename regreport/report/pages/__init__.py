"""Results arranged as documents: what each page says, and in what order. No format is known here."""
