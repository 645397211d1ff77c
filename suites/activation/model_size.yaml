claim: Larger models differ more between the two prompts.
source: Yang et al., How Chain-of-Thought Works?, section 4.3 and Figure 6
tasks: [gsm8k, bamboogle, coin_flip, aqua, sports]
arms:
  cot: {method: few_shot, prompt: cot}
  standard: {method: few_shot, prompt: standard}
measure: layer_neurons
limit: 200
show: [model_sizes] # give several --model options
