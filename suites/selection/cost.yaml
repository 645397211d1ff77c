claim: Learningscape costs less than half of what self-consistency does.
source: Latent Learningscape Guided In-context Learning, section 4.2
tasks: [numglue, gsm8k, aqua, mathqa, svamp, csqa, strategyqa, last_letter, coin_flip]
arms:
  learningscape: {method: learningscape}
  self_consistency: {method: self_consistency}
measure: tokens
expect: learningscape / self_consistency < 0.5
# No draws: each would pay for a selection, and the claim is about paying for one.
limit: 100
max_tokens: 1024
stop: "\nQ:"
no_answer: wrong
marks: [extended]
show: [tokens_by_stage]
paper:
  reports: a ratio of about 0.25 to 0.5, without a measurement.
