claim: Each of learningscape's later stages adds accuracy.
source: Latent Learningscape Guided In-context Learning, Table 4
tasks: [numglue, svamp, csqa, last_letter]
arms:
  learningscape: {method: learningscape}
  without_stage_3: {method: learningscape, sets: random}
  without_stages_2_3: {method: random_demonstrations}
measure: accuracy
expect: learningscape > max(without_stage_3, without_stages_2_3)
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
      numglue: {learningscape: 87.1, without_stage_3: 84.6, without_stages_2_3: 82.7}
      svamp: {learningscape: 94.0, without_stage_3: 92.0, without_stages_2_3: 88.0}
      csqa: {learningscape: 76.3, without_stage_3: 76.3, without_stages_2_3: 75.5}
      last_letter: {learningscape: 93.0, without_stage_3: 92.0, without_stages_2_3: 81.6}
