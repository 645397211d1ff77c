claim: With chain-of-thought, the answer leads at an earlier layer.
source: A test of the narrowing that Yang et al. describe in How Chain-of-Thought Works?, section 4.2
tasks: [arithmetic_open_generated, coin_flip, aqua, sports]
arms:
  standard: {method: few_shot, prompt: standard}
  cot: {method: few_shot, prompt: cot}
measure: answer_layer
# On the items that both get right, as some words lead earlier than others.
expect: cot[correct] < standard[correct]
also: [answer_in_rationale, new_answer_layer, copied_answer_layer]
draws: each
limit: 200
max_tokens: 300
stop: "\nQ:"
