claim: Chain-of-thought activates more later-layer neurons on closed-domain tasks.
source: Yang et al., How Chain-of-Thought Works?, section 4.3 and Figure 6
tasks:
  - {name: arithmetic_closed_generated, difficulty: 4}
  - {name: coin_flip_generated, difficulty: 3}
pool: true
arms:
  standard: {method: few_shot, prompt: standard}
  cot: {method: few_shot, prompt: cot}
measure: later_layer_neurons
expect: cot > standard
draws: each
max_tokens: 160
also: [layer_neurons]
show: [layer_differences]
