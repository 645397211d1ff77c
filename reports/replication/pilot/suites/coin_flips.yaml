claim: Where both arms give enough wrong answers for an AUROC.
tasks: [{name: coin_flip_generated, difficulty: 3}]
arms:
  standard: {method: few_shot, prompt: standard}
  cot: {method: few_shot, prompt: cot}
measure: answer_entropy
also: [later_layer_neurons, later_layer_neurons_on_answer_is]
draws: 8
limit: 40
max_tokens: 160
stop: "\nQ:"
no_answer: wrong
