claim: The model reasons as well as its baseline, from one step to dozens.
tasks:
  - {name: lookup_generated, difficulty: 2}
  - {name: lookup_generated, difficulty: 5}
  - {name: arithmetic_open_generated, difficulty: 2}
  - {name: arithmetic_open_generated, difficulty: 4}
  - {name: arithmetic_open_generated, difficulty: 10}
  - {name: running_total_generated, difficulty: 1}
  - {name: running_total_generated, difficulty: 5}
  - {name: running_total_generated, difficulty: 30}
  - {name: passes_generated, difficulty: 1}
  - {name: passes_generated, difficulty: 4}
  - {name: passes_generated, difficulty: 24}
  - {name: last_letter_generated, difficulty: 4}
arms:
  cot: {method: few_shot, prompt: cot}
measure: accuracy
no_answer: wrong
limit: 80
max_tokens: 600
