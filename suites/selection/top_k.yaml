claim: How accuracy changes with the number of sets that vote.
source: Latent Learningscape Guided In-context Learning, Table 5
tasks: [numglue, svamp, csqa, last_letter]
arms: # all rank the same twenty sets, so they share their completions
  k20: {method: learningscape, k: 20, build: 20}
  k10: {method: learningscape, k: 10, build: 20}
  k5: {method: learningscape, k: 5, build: 20}
  k3: {method: learningscape, k: 3, build: 20}
measure: accuracy
draws: 30
limit: 120
max_tokens: 1024
marks: [extended]
show: [accuracy_table]
paper:
  accuracy:
    gpt-3.5-turbo:
      numglue: {k20: 87.1, k10: 87.1, k5: 78.2, k3: 87.1}
      svamp: {k20: 96.0, k10: 94.0, k5: 92.0, k3: 89.0}
      csqa: {k20: 77.6, k10: 76.3, k5: 73.0, k3: 69.3}
      last_letter: {k20: 93.7, k10: 93.0, k5: 89.2, k3: 82.7}
