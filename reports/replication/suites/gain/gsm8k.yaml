claim: Chain-of-thought raises accuracy on GSM8K.
source: Yang et al., How Chain-of-Thought Works?, Table 6
tasks: [gsm8k]
arms:
  standard: {method: few_shot, prompt: standard}
  cot: {method: few_shot, prompt: cot}
measure: accuracy
expect: cot > standard
draws: 30
max_tokens: 240
stop: "\nQ:"
no_answer: wrong
