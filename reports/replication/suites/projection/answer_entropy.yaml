claim: Chain-of-thought makes the model surer of its answer.
source: Yang et al., How Chain-of-Thought Works?, section 4.2 and Figure 4
tasks:
  - {name: arithmetic_closed_generated, difficulty: 4}
  - {name: coin_flip_generated, difficulty: 3}
pool: true
arms:
  standard: {method: few_shot, prompt: standard}
  cot: {method: few_shot, prompt: cot}
measure: answer_entropy
expect: cot < standard
draws: each
max_tokens: 160
stop: "\nQ:"
show: [by_correctness]
