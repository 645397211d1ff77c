claim: Exemplars that all have one form give higher adherence than the same exemplars in four forms.
tasks:
- gsm8k
arms:
  regular:
    method: few_shot
    prompt: regular
  irregular:
    method: few_shot
    prompt: irregular
measure: adherence
expect: regular > irregular
also:
- reply_tokens
draws: each
max_tokens: 300
stop: "\nQ:"
no_answer: wrong
controls: cause/regularity
limit: 500
quick: {}
skip: 150
