claim: Chain-of-thought activates fewer later-layer neurons on open-domain tasks, and more on closed-domain ones.
source: Yang et al., How Chain-of-Thought Works?, section 4.3 and Figure 6
tasks: [gsm8k, bamboogle, coin_flip, aqua, sports]
arms:
  standard: {method: few_shot, prompt: standard}
  cot: {method: few_shot, prompt: cot}
measure: later_layer_neurons
expect:
  open: cot < standard
  closed: cot > standard
also: [layer_neurons]
draws: each
limit: 200
max_tokens: 300
stop: "\nQ:"
no_answer: wrong
show: [layer_differences, model_sizes]
quick: {tasks: [arithmetic_open_generated, coin_flip_generated], limit: 24, max_tokens: 96}
