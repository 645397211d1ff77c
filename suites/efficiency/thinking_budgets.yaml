# This does not force a model to think on after it has finished.
claim: A larger budget for thinking raises accuracy.
source: Muennighoff et al. 2025, s1, Table 1
tasks: [gsm8k]
arms:
  think: {method: zero_shot, thinking: {sweep: [64, 512]}}
  direct: {method: zero_shot, thinking: false} # below it, the short budget only shows that cutting hurts
measure: accuracy
expect: think@512 > think@64
also: [thinking_tokens]
limit: 200
max_tokens: 400
stop: "\nQ:"
show: [curve]
marks: [extended]
paper:
  reports: Made to think longer, s1-32B goes from 50.0% to 56.7% on AIME24, and from 92.6% to 93.0% on MATH500.
