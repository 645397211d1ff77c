claim: Thinking raises accuracy.
tasks: [gsm8k]
arms:
  direct: {method: zero_shot, thinking: false}
  thinking: {method: zero_shot, thinking: 512}
measure: accuracy
expect: thinking > direct
also: [thinking_tokens]
limit: 200
max_tokens: 400
stop: "\nQ:"
marks: [extended]
