# A rationale may commit the model to its answer, rightly or not.
claim: Entropy tells right from wrong better under chain-of-thought.
controls: projection/answer_entropy
tasks: [aqua, sports, coin_flip]
arms:
  standard: {method: few_shot, prompt: standard}
  cot: {method: few_shot, prompt: cot}
measure: answer_entropy
expect: auroc(cot) > auroc(standard)
draws: each
limit: 200
max_tokens: 300
stop: "\nQ:"
