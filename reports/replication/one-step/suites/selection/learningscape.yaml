claim: Demonstrations picked by their latent learningscape beat Auto-CoT's.
source: Latent Learningscape Guided In-context Learning, Table 1
tasks: [{name: arithmetic_open_generated, difficulty: 1}]
arms:
  learningscape: {method: learningscape, m: 8, n: 4, k: 3}
  auto_cot: {method: auto_cot}
measure: accuracy
expect: learningscape > auto_cot
draws: 30
max_tokens: 160
stop: "\nQ:"
no_answer: wrong
show: [by_draw, tokens_by_stage]
paper:
  reports: With m = 30, n = 10 and k = 10, GPT-3.5 gains 8 points on SVAMP and 9.7 on GSM8K.
