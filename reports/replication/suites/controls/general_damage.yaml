claim: On a task that needs no reasoning, the chosen neurons matter no more than random ones.
controls: activation/silenced_neurons
tasks: [lookup_generated]
arms:
  chosen:
    method: few_shot
    prompt: standard
    intervention: {scale_neurons: {most_different: 200, chosen_on: arithmetic_open_generated}}
  random:
    method: few_shot
    prompt: standard
    intervention: {scale_neurons: {most_different: 200, chosen_on: arithmetic_open_generated, matched_random: true}}
  intact: {method: few_shot, prompt: standard}
measure: gold_probability
expect: abs(chosen - random) < 0.05
draws: 30
max_tokens: 160
stop: "\nQ:"
