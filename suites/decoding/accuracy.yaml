# The paper's Table 6 prints a gain of 67.4% for Date. Its own accuracies give 60.7%, which is what
# the report shows.
claim: Chain-of-thought raises accuracy.
source: Yang et al., How Chain-of-Thought Works?, Table 6
tasks: [gsm8k, svamp, aqua, bamboogle, strategyqa, date, sports, coin_flip, last_letter]
arms:
  standard: {method: few_shot, prompt: standard}
  cot: {method: few_shot, prompt: cot}
measure: accuracy
expect: cot > standard
draws: each
limit: 200
max_tokens: 300
stop: "\nQ:"
no_answer: wrong
show: [relative_improvement]
paper:
  accuracy:
    llama3.1-8b:
      aqua: {standard: 31.10, cot: 49.61}
      sports: {standard: 74.97, cot: 93.95}
      coin_flip: {standard: 45.80, cot: 100.0}
      gsm8k: {standard: 17.74, cot: 77.71}
      date: {standard: 44.17, cot: 71.00}
      last_letter: {standard: 0.0, cot: 44.96}
