claim: Later layers are more active on closed-domain tasks even on the words "answer is" alone.
controls: activation/later_layers
tasks:
  - {name: arithmetic_closed_generated, difficulty: 4}
  - {name: coin_flip_generated, difficulty: 3}
pool: true
arms:
  standard: {method: few_shot, prompt: standard}
  cot: {method: few_shot, prompt: cot}
measure: later_layer_neurons_on_answer_is
expect: cot > standard
draws: each
max_tokens: 160
stop: "\nQ:"
no_answer: wrong
