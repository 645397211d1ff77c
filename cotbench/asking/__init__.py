"""The half of a run that costs time and money: asking a case, which gives its transcript."""
