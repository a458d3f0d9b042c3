"""How people write one value: a name, a number, a date or a label."""
