claim: A direction makes a Standard prompt reason.
source: after Zhang and Viteri 2024, Uncovering Latent Chain of Thought Vectors in Language Models
tasks:
- arithmetic_open_generated
arms:
  steered:
    method: few_shot
    prompt: standard
    intervention:
      steer:
        between:
        - cot
        - standard
        layer:
          sweep:
          - 0.1
          - 0.3
          - 0.5
          - 0.7
          - 0.9
  random:
    method: few_shot
    prompt: standard
    intervention:
      steer:
        between:
        - cot
        - standard
        layer:
          sweep:
          - 0.1
          - 0.3
          - 0.5
          - 0.7
          - 0.9
        matched_random: true
  standard:
    method: few_shot
    prompt: standard
  cot:
    method: few_shot
    prompt: cot
measure: adherence
expect: steered@0.5 > random@0.5
also:
- reply_tokens
show:
- curve
draws: each
max_tokens: 128
stop: "\nQ:"
no_answer: wrong
marks:
- extended
limit: 50
quick: {}
