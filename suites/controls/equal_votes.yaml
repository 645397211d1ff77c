claim: Learningscape beats Auto-CoT even when both have ten votes.
controls: selection/learningscape
tasks: [coin_flip, svamp]
arms:
  learningscape: {method: learningscape}
  auto_cot_votes: {method: auto_cot, votes: 10}
measure: accuracy
expect: learningscape > auto_cot_votes
draws: 30
limit: 120
max_tokens: 1024
stop: "\nQ:"
no_answer: wrong
marks: [extended]
