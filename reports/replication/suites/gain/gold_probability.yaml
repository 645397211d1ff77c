claim: Chain-of-thought makes the right answer likelier.
tasks:
  - {name: arithmetic_open_generated, difficulty: 4}
  - {name: last_letter_generated, difficulty: 2}
  - {name: arithmetic_closed_generated, difficulty: 4}
  - {name: coin_flip_generated, difficulty: 3}
pool: true
arms:
  standard: {method: few_shot, prompt: standard}
  cot: {method: few_shot, prompt: cot}
measure: gold_probability
expect: cot > standard
draws: each
max_tokens: 160
stop: "\nQ:"
