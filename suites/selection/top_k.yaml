claim: How accuracy changes with the number of sets that vote.
source: Latent Learningscape Guided In-context Learning, Table 5
tasks: [numglue, svamp, csqa, last_letter]
arms: # all rank the same twenty sets, so they share their completions
  top: {method: learningscape, k: {sweep: [20, 10, 5, 3]}, build: 20}
measure: accuracy
draws: 30
limit: 120
max_tokens: 1024
stop: "\nQ:"
no_answer: wrong
marks: [extended]
show: [accuracy_table]
paper:
  accuracy:
    gpt-3.5-turbo:
      numglue: {top@20: 87.1, top@10: 87.1, top@5: 78.2, top@3: 87.1}
      svamp: {top@20: 96.0, top@10: 94.0, top@5: 92.0, top@3: 89.0}
      csqa: {top@20: 77.6, top@10: 76.3, top@5: 73.0, top@3: 69.3}
      last_letter: {top@20: 93.7, top@10: 93.0, top@5: 89.2, top@3: 82.7}
