# This counts all items, and not only those that were solved. The sentence is off topic, and one on
# the topic does more harm.
claim: An irrelevant sentence with a number lowers accuracy more than the same sentence without one.
source: Shi et al. 2023, Large Language Models Can Be Easily Distracted by Irrelevant Context, Tables 2 and 4
tasks: [arithmetic_open_generated, svamp]
arms:
  distracted: {method: few_shot, intervention: distract}
  numberless: {method: few_shot, intervention: distract_without_number}
  clean: {method: few_shot}
measure: accuracy
expect: distracted < numberless
draws: each
limit: 300
max_tokens: 300
stop: "\nQ:"
paper:
  reports: On problems that it can solve, code-davinci-002 falls from 95.0% to 72.4%, or to 80.7% with an off-topic sentence like ours.
