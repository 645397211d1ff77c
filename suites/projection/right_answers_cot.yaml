claim: Under chain-of-thought, right answers have lower entropy than wrong ones.
source: Yang et al., How Chain-of-Thought Works?, section 4.2 and Figure 4
tasks: [aqua, sports, coin_flip]
arms:
  cot: {method: few_shot, prompt: cot}
measure: answer_entropy
expect: cot[correct] < cot[wrong]
draws: each
limit: 200
max_tokens: 300
stop: "\nQ:"
