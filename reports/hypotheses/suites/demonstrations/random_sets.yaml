extends: equal_votes
claim: Learningscape beats random sets of demonstrations when both have ten votes.
arms:
  auto_cot_votes:
  random_sets: {method: random_demonstrations}
expect: learningscape > random_sets
