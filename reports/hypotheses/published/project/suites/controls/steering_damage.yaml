claim: On a task that needs no reasoning, the direction does no more harm than a random one.
controls: inside/steering
tasks:
- lookup_generated
arms:
  steered:
    method: few_shot
    prompt: standard
    intervention:
      steer:
        layer: 0.5
        chosen_on: arithmetic_open_generated
  random:
    method: few_shot
    prompt: standard
    intervention:
      steer:
        layer: 0.5
        chosen_on: arithmetic_open_generated
        matched_random: true
  intact:
    method: few_shot
    prompt: standard
measure: accuracy
expect: steered > random - 0.05
also:
- reply_tokens
draws: each
max_tokens: 128
stop: "\nQ:"
no_answer: wrong
marks:
- extended
limit: 50
quick: {}
