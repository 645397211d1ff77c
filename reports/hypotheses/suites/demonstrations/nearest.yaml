extends: equal_votes
claim: Learningscape beats showing each item its nearest training questions.
arms:
  auto_cot_votes:
  nearest: {method: nearest}
expect: learningscape > nearest
