claim: Whether the pools fill, what a draw costs, and how far the methods differ.
tasks: [{name: arithmetic_open_generated, difficulty: 1}]
arms:
  learningscape: {method: learningscape, m: 8, n: 4, k: 3}
  auto_cot: {method: auto_cot}
  auto_cot_votes: {method: auto_cot, votes: 3}
measure: accuracy
draws: 4
limit: 32
max_tokens: 160
stop: "\nQ:"
no_answer: wrong
show: [by_draw]
