claim: Chain-of-thought activates fewer neurons overall.
source: Yang et al., How Chain-of-Thought Works?, section 4.3 and Figure 5
tasks:
  - {name: arithmetic_open_generated, difficulty: 4}
  - {name: last_letter_generated, difficulty: 2}
  - {name: arithmetic_closed_generated, difficulty: 4}
  - {name: coin_flip_generated, difficulty: 3}
pool: true
arms:
  standard: {method: few_shot, prompt: standard}
  cot: {method: few_shot, prompt: cot}
measure: total_neurons
expect: cot < standard
draws: each
max_tokens: 160
stop: "\nQ:"
no_answer: wrong
show: [distributions]
