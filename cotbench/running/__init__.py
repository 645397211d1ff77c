"""Running a case: its arms answer, the answers are measured, and the claim is judged."""
