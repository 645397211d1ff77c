# One set of exemplars may be lucky.
claim: Chain-of-thought raises accuracy, however far its gain swings with the exemplars.
controls: decoding/accuracy
tasks: [arithmetic_open_generated, svamp]
arms:
  standard: {method: few_shot, prompt: standard}
  cot: {method: few_shot, prompt: cot}
measure: accuracy
expect: cot > standard
draws: 30
limit: 480
max_tokens: 300
stop: "\nQ:"
no_answer: wrong
show: [by_draw]
