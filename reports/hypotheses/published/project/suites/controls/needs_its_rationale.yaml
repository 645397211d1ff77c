claim: With its rationale hidden in every layer, the answer changes.
source: after Geva et al. 2023
tasks:
- arithmetic_open_generated
arms:
  hidden:
    method: few_shot
    intervention:
      hide:
        part: rationale
        layers:
        - sweep:
          - 0
          - 0.2
          - 0.4
          - 0.6
          - 0.8
          - 0.9
        - last
  whole:
    method: few_shot
    intervention:
      cut_rationale: 1
measure: changed_answer
expect: hidden@0 > whole
draws: each
max_tokens: 300
stop: "\nQ:"
no_answer: wrong
marks:
- extended
controls: inside/rationale_by_layer
limit: 50
quick: {}
