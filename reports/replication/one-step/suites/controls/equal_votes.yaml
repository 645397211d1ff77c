claim: Learningscape beats Auto-CoT even when both have three votes.
controls: selection/learningscape
tasks: [{name: arithmetic_open_generated, difficulty: 1}]
arms:
  learningscape: {method: learningscape, m: 8, n: 4, k: 3}
  auto_cot_votes: {method: auto_cot, votes: 3}
measure: accuracy
expect: learningscape > auto_cot_votes
draws: 30
max_tokens: 160
stop: "\nQ:"
no_answer: wrong
