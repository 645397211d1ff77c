claim: On the same questions, offering options raises the later-layer difference.
controls: activation/later_layers
tasks:
  - {name: arithmetic_open_generated, difficulty: 4}
  - {name: arithmetic_closed_generated, difficulty: 4}
arms:
  standard: {method: few_shot, prompt: standard}
  cot: {method: few_shot, prompt: cot}
measure: later_layer_neurons
expect: (cot - standard)[closed] > (cot - standard)[open]
draws: each
max_tokens: 160
stop: "\nQ:"
no_answer: wrong
