"""The half of a run that costs time and money: a case to a transcript."""
