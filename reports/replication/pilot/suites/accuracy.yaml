claim: Where accuracy lies between 20% and 80%.
tasks:
  - {name: arithmetic_open_generated, difficulty: 2}
  - {name: arithmetic_open_generated, difficulty: 4}
  - {name: arithmetic_closed_generated, difficulty: 2}
  - {name: coin_flip_generated, difficulty: 2}
  - {name: last_letter_generated, difficulty: 2}
  - gsm8k
  - csqa
arms:
  standard: {method: few_shot, prompt: standard}
  cot: {method: few_shot, prompt: cot}
measure: accuracy
expect: cot > standard
also: [gold_probability, total_neurons, later_layer_neurons, answer_phrase_probability, answer_entropy]
draws: each
limit: 24
max_tokens: 200
stop: "\nQ:"
no_answer: wrong
