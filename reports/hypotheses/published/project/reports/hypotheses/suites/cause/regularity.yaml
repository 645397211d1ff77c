claim: Exemplars that all have one form give higher accuracy than the same exemplars in four forms.
source: a test of the cause in Yang et al., How Chain-of-Thought Works?, section 4.1
tasks:
- gsm8k
arms:
  regular:
    method: few_shot
    prompt: regular
  irregular:
    method: few_shot
    prompt: irregular
measure: accuracy
expect: regular > irregular
also:
- adherence
- reply_tokens
draws: each
max_tokens: 300
stop: "\nQ:"
no_answer: wrong
limit: 500
quick: {}
skip: 150
