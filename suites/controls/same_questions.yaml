# The paper's open and closed datasets differ in more than their answer space.
claim: On the same questions, offering options raises the later-layer difference.
controls: activation/later_layers
tasks: [arithmetic_open_generated, arithmetic_closed_generated]
arms:
  standard: {method: few_shot, prompt: standard}
  cot: {method: few_shot, prompt: cot}
measure: later_layer_neurons
expect: (cot - standard)[closed] > (cot - standard)[open]
draws: each
limit: 200
max_tokens: 300
stop: "\nQ:"
no_answer: wrong
