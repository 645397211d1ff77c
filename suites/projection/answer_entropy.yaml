claim: Chain-of-thought makes the model surer of its answer.
source: Yang et al., How Chain-of-Thought Works?, section 4.2 and Figure 4
tasks: [aqua, sports, coin_flip]
arms:
  standard: {method: few_shot, prompt: standard}
  cot: {method: few_shot, prompt: cot}
measure: answer_entropy
expect: cot < standard
also: [top_are_options, option_entropy, vocabulary_entropy]
draws: each
limit: 200
max_tokens: 300
stop: "\nQ:"
show: [by_correctness]
quick: {tasks: [coin_flip_generated], limit: 24, max_tokens: 96}
