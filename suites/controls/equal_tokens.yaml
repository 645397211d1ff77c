# If the vote takes more tokens, the comparison was unfair to the review.
extends: dialogue/self_correction
claim: The vote takes at most a tenth more tokens than the review.
controls: dialogue/self_correction
measure: tokens
expect: vote / reviewed < 1.1
also:
show:
paper:
