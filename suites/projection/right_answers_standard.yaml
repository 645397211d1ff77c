claim: Under a Standard prompt, right answers have lower entropy than wrong ones.
source: Yang et al., How Chain-of-Thought Works?, section 4.2 and Figure 4
tasks: [aqua, sports, coin_flip]
arms:
  standard: {method: few_shot, prompt: standard}
measure: answer_entropy
expect: standard[correct] < standard[wrong]
draws: each
limit: 200
max_tokens: 300
stop: "\nQ:"
