claim: The differences in activation concentrate in the last third of the layers.
source: Yang et al., How Chain-of-Thought Works?, section 4.3 and Figure 6
tasks: [gsm8k, bamboogle, coin_flip, aqua, sports]
arms:
  standard: {method: few_shot, prompt: standard}
  cot: {method: few_shot, prompt: cot}
measure: later_layer_neurons
expect: >
  gap(cot.later_layer_neurons, standard.later_layer_neurons)
  > gap(cot.earlier_layer_neurons, standard.earlier_layer_neurons)
draws: each
limit: 200
max_tokens: 300
stop: "\nQ:"
no_answer: wrong
