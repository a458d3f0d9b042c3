"""Units and time, found in the table unasked, and the errors that they call for."""
