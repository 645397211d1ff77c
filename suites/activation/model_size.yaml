claim: A larger model's active neurons differ more between the two prompts, for its size.
source: Yang et al., How Chain-of-Thought Works?, section 4.3 and Figure 6
tasks: [gsm8k, bamboogle, coin_flip, aqua, sports]
arms: # two sizes of one family; name your own pair here
  large_cot: {method: few_shot, prompt: cot, model: smollm2-1.7b-instruct}
  large_standard: {method: few_shot, prompt: standard, model: smollm2-1.7b-instruct}
  small_cot: {method: few_shot, prompt: cot, model: smollm2-360m-instruct}
  small_standard: {method: few_shot, prompt: standard, model: smollm2-360m-instruct}
measure: layer_neurons
expect: relative_gap(large_cot, large_standard) > relative_gap(small_cot, small_standard)
draws: each
limit: 200
max_tokens: 300
stop: "\nQ:"
no_answer: wrong
marks: [extended]
