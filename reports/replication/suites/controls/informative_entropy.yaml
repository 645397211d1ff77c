claim: Entropy tells right from wrong no better or worse under chain-of-thought.
controls: projection/answer_entropy
tasks: [{name: coin_flip_generated, difficulty: 3}]
arms:
  standard: {method: few_shot, prompt: standard}
  cot: {method: few_shot, prompt: cot}
measure: answer_entropy
expect: abs(auroc(cot) - auroc(standard)) < 0.25
draws: 30
max_tokens: 160
stop: "\nQ:"
