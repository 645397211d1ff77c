claim: A model that reviews its own answer does no better than a vote that takes as many tokens.
source: Huang et al. 2023, Large Language Models Cannot Self-Correct Reasoning Yet
tasks: [arithmetic_open_generated, gsm8k]
arms:
  reviewed:
    method: zero_shot
    trigger: Let's think step by step.
    intervention:
      follow_up: Go over your work and look for mistakes. Then give your final answer.
  vote: {method: self_consistency, samples: 3} # a review writes twice, and reads the first reply again
  once: {method: zero_shot, trigger: Let's think step by step.}
measure: accuracy
expect: reviewed - vote < 0.03
also: [tokens]
limit: 200
max_tokens: 300
stop: "\nQ:"
show: [accuracy_by_tokens]
paper:
  reports: Without outside feedback, a model that reviews its answer gets no better, and at times worse.
