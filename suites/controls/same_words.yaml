claim: Later layers differ by domain even on the words "answer is" alone.
controls: activation/later_layers
tasks: [gsm8k, bamboogle, coin_flip, aqua, sports]
arms:
  standard: {method: few_shot, prompt: standard}
  cot: {method: few_shot, prompt: cot}
measure: later_layer_neurons_on_answer_is
expect:
  open: cot < standard
  closed: cot > standard
draws: each
limit: 200
