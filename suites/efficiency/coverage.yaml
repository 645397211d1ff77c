claim: More samples add more to the chance that any is right than to the chance that their vote is.
source: Brown et al. 2024, Large Language Monkeys
tasks: [arithmetic_open_generated, gsm8k] # with options, guessing alone would cover every item
arms:
  sampled: {method: self_consistency, samples: 32}
measure: pass_at_32
# That the first gain is above zero is no claim: it cannot be below.
expect: sampled.pass_at_32 - sampled.pass_at_8 > sampled.vote_at_32 - sampled.vote_at_8
limit: 100
max_tokens: 300
stop: "\nQ:"
show: [curve]
marks: [extended]
paper:
  reports: With Llama 3 and 10,000 samples, coverage is above 95% on GSM8K and MATH, while voting levels off.
