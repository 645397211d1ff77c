claim: Chain-of-thought activates fewer later-layer neurons on open-domain tasks, and more on closed-domain ones.
source: Yang et al., How Chain-of-Thought Works?, section 4.3 and Figure 6
tasks: # not pooled: in the pilot, the two closed tasks point different ways
  - {name: arithmetic_open_generated, difficulty: 4}
  - {name: arithmetic_closed_generated, difficulty: 4}
  - {name: coin_flip_generated, difficulty: 3}
arms:
  standard: {method: few_shot, prompt: standard}
  cot: {method: few_shot, prompt: cot}
measure: later_layer_neurons
expect:
  open: cot < standard
  closed: cot > standard
also: [layer_neurons]
draws: each
max_tokens: 160
stop: "\nQ:"
no_answer: wrong
show: [layer_differences, model_sizes]
