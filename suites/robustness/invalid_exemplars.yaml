# The effect is a share of the accuracy, and not of CoT's gain. It shows nothing unless the arm
# `cot` beats both `standard` and `irrelevant`.
claim: Exemplars with invalid steps keep over 80% of chain-of-thought's accuracy.
source: Wang et al. 2023, Towards Understanding Chain-of-Thought Prompting
tasks: [gsm8k, svamp]
arms:
  invalid: {method: few_shot, prompt: invalid}
  cot: {method: few_shot, prompt: cot}
  irrelevant: {method: few_shot, prompt: irrelevant} # a model that ignores exemplars does as well here
  standard: {method: few_shot, prompt: standard}
measure: accuracy
expect: invalid / cot > 0.8
draws: each
limit: 500
max_tokens: 300
stop: "\nQ:"
paper:
  accuracy:
    text-davinci-002:
      gsm8k: {standard: 15.4, cot: 48.5, invalid: 39.5, irrelevant: 11.0}
    text-davinci-003:
      gsm8k: {standard: 15.2, cot: 54.5, invalid: 51.5, irrelevant: 16.2}
