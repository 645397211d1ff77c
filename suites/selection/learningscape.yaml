claim: Demonstrations picked by their latent learningscape beat Auto-CoT's.
source: Latent Learningscape Guided In-context Learning, Table 1
tasks: [coin_flip, svamp]
arms:
  learningscape: {method: learningscape}
  auto_cot: {method: auto_cot}
measure: accuracy
expect: learningscape > auto_cot
draws: 30
limit: 120
max_tokens: 1024
stop: "\nQ:"
no_answer: wrong
show: [selection]
paper:
  accuracy:
    gpt-3.5-turbo:
      coin_flip: {learningscape: 100.0, auto_cot: 95.0}
      svamp: {learningscape: 88.0, auto_cot: 80.0}
quick:
  tasks: [arithmetic_open_generated]
  limit: 16
  max_tokens: 96
  draws: # one selection is all that a quick run can afford, and that backs no verdict
  expect:
  arms:
    learningscape: {m: 4, n: 3, k: 3, max_draws: 120}
    auto_cot: {clusters: 4, tries: 2}
